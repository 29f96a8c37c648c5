package org.oblivium.group;

import static org.assertj.core.api.Assertions.assertThat;
import static org.oblivium.group.History.Kind.APPEND;
import static org.oblivium.group.History.Kind.GET;
import static org.oblivium.group.History.Kind.SET;
import static org.oblivium.group.History.NEVER;

import org.junit.jupiter.api.Test;

/** The checker accepts what a single copy could have done, and rejects each way in which replication goes wrong. */
class HistoryTest {
    @Test
    void overlappingOperationsMayTakeEitherOrder() {
        assertThat(new History()
                        .add(SET, "a", null, 0, 10)
                        .add(GET, "", "", 1, 2)
                        .add(GET, "", "a", 3, 4)
                        .linearizable())
                .isTrue();
    }

    @Test
    void anUnknownWriteMayHappenLateOrNever() {
        assertThat(new History()
                        .add(SET, "a", null, 0, NEVER)
                        .add(GET, "", "", 5, 6)
                        .linearizable())
                .isTrue();
        assertThat(new History()
                        .add(SET, "a", null, 0, NEVER)
                        .add(GET, "", "", 5, 6)
                        .add(GET, "", "a", 7, 8)
                        .linearizable())
                .isTrue();
    }

    @Test
    void aStaleReadOrALostWriteIsRejected() {
        assertThat(new History()
                        .add(SET, "a", null, 0, 1)
                        .add(SET, "b", null, 2, 3)
                        .add(GET, "", "a", 4, 5)
                        .linearizable())
                .isFalse();
    }

    @Test
    void aValueThatComesAndGoesIsRejected() {
        assertThat(new History()
                        .add(SET, "a", null, 0, NEVER)
                        .add(GET, "", "a", 1, 2)
                        .add(GET, "", "", 3, 4)
                        .linearizable())
                .isFalse();
    }

    @Test
    void aWriteThatIsAppliedTwiceIsRejected() {
        assertThat(new History()
                        .add(APPEND, "a", null, 0, NEVER)
                        .add(GET, "", "aa", 1, 2)
                        .linearizable())
                .isFalse();
        assertThat(new History().add(APPEND, "a", 2L, 0, 1).linearizable()).isFalse();
    }
}

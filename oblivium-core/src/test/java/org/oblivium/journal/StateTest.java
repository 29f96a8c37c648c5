package org.oblivium.journal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.oblivium.spi.BytesTable;
import org.oblivium.spi.Tables;

class StateTest {
    private static final int SPAN = 3000;

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3})
    void replayingCommitsOrASnapshotRebuildsTheTables(long seed) {
        SplittableRandom random = new SplittableRandom(seed);
        State live = new State();
        State follower = new State();
        for (int commit = 0; commit < 20; commit++) {
            change(live, random);
            follower.apply(take(live).iterator());
            assertThat(dump(follower)).isEqualTo(dump(live));
        }
        List<Object> frozenAt = dump(live);
        Image image = live.front().freeze().and(live.back().freeze());
        change(live, random);
        assertThat(dump(live)).isNotEqualTo(frozenAt);

        State restored = new State();
        List<byte[]> chunks = new ArrayList<>();
        image.writeTo(chunks::add);
        restored.apply(chunks.iterator());
        assertThat(dump(restored)).isEqualTo(frozenAt);
        restored.apply(take(live).iterator());
        assertThat(dump(restored)).isEqualTo(dump(live));
    }

    @Test
    void uncommittedChangesCannotEnterASnapshot() {
        State state = new State();
        state.front().ints("a").set(0, 1);
        assertThatThrownBy(state.front()::freeze).isInstanceOf(IllegalStateException.class);
    }

    @Test
    void aMoveDoesNotJournalTheBytesAgain() {
        TableGroup tables = new State().back();
        tables.bytes("from").put(5, new byte[10_000]);
        BytesTable target = tables.bytes("to");
        tables.takeChanges();
        tables.bytes("from").move(5, target, 0);
        assertThat(target.get(0)).hasSize(10_000);
        assertThat(tables.takeChanges()).singleElement().matches(chunk -> chunk.length < 20);
    }

    @Test
    void aRunOfEqualValuesIsReplayedIntoOneArray() {
        State live = new State();
        byte[] zeros = new byte[1024];
        IntStream.range(0, 100).forEach(key -> live.front().bytes("a").put(key, zeros));
        State replayed = new State();
        replayed.apply(take(live).iterator());
        BytesTable table = replayed.front().bytes("a");
        assertThat(table.get(99)).isEqualTo(zeros).isSameAs(table.get(0));
    }

    private static List<byte[]> take(State state) {
        return Stream.of(state.front(), state.back())
                .flatMap(group -> group.takeChanges().stream())
                .toList();
    }

    private static void change(State state, SplittableRandom random) {
        for (Tables tables : List.of(state.front(), state.back())) {
            for (int i = 0; i < 300; i++) {
                int index = random.nextInt(SPAN);
                byte[] bytes = new byte[random.nextInt(i == 0 ? 100_000 : 40)];
                random.nextBytes(bytes);
                tables.ints("ints").set(index, random.nextInt());
                tables.longs("longs").set(index, random.nextLong());
                tables.bytes("a").put(index, bytes);
                tables.bytes("a").remove(random.nextInt(SPAN));
                tables.bytes("a").move(random.nextInt(SPAN), tables.bytes("b"), random.nextInt(SPAN));
            }
            if (random.nextInt(5) == 0) {
                tables.bytes("b").clear();
            }
        }
    }

    private static List<Object> dump(State state) {
        List<Object> all = new ArrayList<>();
        for (Tables tables : List.of(state.front(), state.back())) {
            IntStream.range(0, SPAN)
                    .forEach(i -> all.add(List.of(
                            tables.ints("ints").get(i), tables.longs("longs").get(i))));
            for (BytesTable table : List.of(tables.bytes("a"), tables.bytes("b"))) {
                all.add(table.size());
                for (int key = table.nextKey(0); key >= 0; key = table.nextKey(key + 1)) {
                    all.add(List.of(key, ByteBuffer.wrap(table.get(key))));
                }
            }
        }
        return all;
    }
}

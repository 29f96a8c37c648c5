package org.oblivium.raft;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A question to a peer always ends, although the peer's heartbeats go on. */
class PipesTest {
    private static final Peer PEER = Member.peer("a");

    private static Member member;

    @BeforeAll
    static void start(@TempDir Path folder) {
        member = new Member(PEER, List.of(PEER), folder, Duration.ofMinutes(10));
    }

    @AfterAll
    static void stop() {
        member.close();
    }

    @Test
    void aHandlerThatThrowsFailsTheQuestion() {
        member.pipes.answer("broken", question -> {
            throw new IllegalStateException("thrown by the test");
        });
        assertThatThrownBy(() -> member.pipes.ask(PEER, "broken", new byte[1]).get(30, TimeUnit.SECONDS))
                .hasMessageContaining("internal error");
    }

    @Test
    void aHandlerThatIsStuckFailsTheQuestionAtItsTimeout() {
        CompletableFuture<byte[]> release = new CompletableFuture<>();
        member.pipes.answer("stuck", question -> release.join());
        assertThatThrownBy(() -> member.pipes
                        .ask(PEER, "stuck", new byte[1], Duration.ofSeconds(1))
                        .get(30, TimeUnit.SECONDS))
                .hasMessageContaining("has not answered in 1 s");
        release.complete(new byte[] {7});
        assertThat(member.pipes.ask(PEER, "stuck", new byte[1]).join()).containsExactly(7);
    }
}

package org.oblivium.raft;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.oblivium.crypto.KeyRing;
import org.oblivium.crypto.MasterKey;
import org.oblivium.io.Failure;
import org.oblivium.raft.internal.Mismatch;

/** Pipes to a real node: messages arrive whole, a question always ends, and the caller learns why a pipe closed. */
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

    @Test
    void aCallerWithAnotherTopologyHearsOfTheMismatch() {
        try (Pipes other = new Pipes(Member.KEYS, List.of("node z"))) {
            assertThat(endOfDial(other, "any"))
                    .startsWith("TOPOLOGY has another topology")
                    .contains("[node z]");
            assertThatThrownBy(() -> other.ask(PEER, "any", new byte[1]).join())
                    .cause()
                    .isExactlyInstanceOf(Failure.class);
        }
    }

    @Test
    void aCallerWithAnotherMasterKeyHearsOfTheMismatch() {
        try (Pipes other = new Pipes(new KeyRing(MasterKey.generate(new SplittableRandom(2))), List.of())) {
            assertThat(endOfDial(other, "any")).isEqualTo("MASTER_KEY " + Pipes.ANOTHER_KEY);
            assertThatThrownBy(() -> other.ask(PEER, "any", new byte[1]).join())
                    .hasCauseInstanceOf(Pipes.WrongMasterKey.class);
        }
    }

    @Test
    void theWordsOfACauseDoNotMakeItAMismatch() {
        member.pipes.serve("busy", pipe -> {
            pipe.close("has another appointment");
            return Pipes.listener(message -> {}, cause -> {});
        });

        assertThat(endOfDial(member.pipes, "busy")).isEqualTo("closed has another appointment");
    }

    @Test
    void aMessageOfSeveralPiecesArrivesWhole() {
        byte[] message = new byte[(1 << 20) + 1];
        new SplittableRandom(3).nextBytes(message);
        member.pipes.answer("echo", question -> question);

        assertThat(member.pipes.ask(PEER, "echo", message).join()).isEqualTo(message);
    }

    private static String endOfDial(Pipes caller, String service) {
        CompletableFuture<String> end = new CompletableFuture<>();
        caller.dial(PEER, service, new Pipe.Listener() {
            @Override
            public void received(byte[] message) {
                end.complete("a message");
            }

            @Override
            public void closed(String cause) {
                end.complete("closed " + cause);
            }

            @Override
            public void mismatched(Mismatch mismatch, String cause) {
                end.complete(mismatch + " " + cause);
            }
        });
        return end.join();
    }
}

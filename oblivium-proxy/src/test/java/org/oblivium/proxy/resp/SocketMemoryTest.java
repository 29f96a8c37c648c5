package org.oblivium.proxy.resp;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.oblivium.proxy.internal.MemoryBudget;
import org.oblivium.proxy.internal.MemoryBudget.Account;
import org.oblivium.proxy.internal.MemoryBudget.Use;

/** Large commands take turns while memory is short, and a shortage that lasts is waited out only once. */
class SocketMemoryTest {
    private static final int MEGABYTE = 1 << 20;
    private static final int PIECE = 16 << 10;

    private long millis;
    private final MemoryBudget budget =
            new MemoryBudget(Runnable::run, () -> TimeUnit.MILLISECONDS.toNanos(millis), 1L << 40, 8 * MEGABYTE, false);
    private final SocketMemory sockets = new SocketMemory(budget);

    /** A client that has begun to send a megabyte, and never ends it. */
    private final class Sender implements ClientMemory.Owner {
        final ClientMemory memory = new ClientMemory(sockets, this);
        long refusedAt = -1;
        private int arrived;

        Sender() {
            memory.open(1000);
            resume();
        }

        @Override
        public void resume() {
            while (arrived < MEGABYTE && memory.reserve(arrived + PIECE)) {
                arrived += PIECE;
            }
        }

        @Override
        public void refuseArriving(String error) {
            refusedAt = millis;
            memory.release();
        }

        @Override
        public void evict(long bytes) {
            throw new AssertionError("evicted");
        }
    }

    private Account shortage() {
        Account behindBlockedCommand = budget.open(Use.SUBMITTED);
        behindBlockedCommand.set(2 * MEGABYTE);
        return behindBlockedCommand;
    }

    private void runUntil(long end) {
        while (millis < end) {
            millis += 100;
            sockets.tick();
        }
    }

    @Test
    void eachClientWaitsTenSecondsForAShortageThatLasts() {
        shortage();
        List<Sender> early = Stream.generate(Sender::new).limit(5).toList();
        runUntil(6000);
        Sender late = new Sender();
        runUntil(60_000);

        assertThat(early).allSatisfy(sender -> assertThat(sender.refusedAt).isBetween(10_000L, 11_000L));
        assertThat(late.refusedAt).isBetween(16_000L, 17_000L);
    }

    @Test
    void clientsThatEachGetPartOfTheWayDoNotEachWaitAgain() {
        budget.open(Use.KEPT).set(13 * MEGABYTE / 2);
        List<Sender> senders = Stream.generate(Sender::new).limit(5).toList();
        runUntil(60_000);

        assertThat(senders).allSatisfy(sender -> assertThat(sender.refusedAt).isBetween(10_000L, 11_000L));
    }

    @Test
    void aClientThatIsReadAtLastHasAWholeTurn() {
        Account shortage = shortage();
        List<Sender> senders = Stream.generate(Sender::new).limit(3).toList();
        runUntil(10_100);
        shortage.set(0);
        runUntil(60_000);

        assertThat(senders).map(sender -> sender.refusedAt).containsExactly(10_100L, 20_200L, -1L);
    }
}

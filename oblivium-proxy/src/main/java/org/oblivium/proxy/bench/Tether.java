package org.oblivium.proxy.bench;

import com.sun.management.GarbageCollectionNotificationInfo;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.management.MemoryType;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import javax.management.Notification;
import javax.management.NotificationEmitter;
import javax.management.openmbean.CompositeData;
import org.oblivium.proxy.internal.Lifeline;

/** A heap probe in a child JVM. It holds the {@link Lifeline}, and answers the parent's questions about the heap. */
public final class Tether {
    /** Asks for the heap in use after a full collection, which stops the JVM for a moment. */
    static final char LIVE_HEAP = 'L';

    /** Asks for the least heap that a collection has left in use since the last such question. It stops nothing. */
    static final char MIN_HEAP = 'S';

    private final Set<String> heapPools = ManagementFactory.getMemoryPoolMXBeans().stream()
            .filter(pool -> pool.getType() == MemoryType.HEAP)
            .map(MemoryPoolMXBean::getName)
            .collect(Collectors.toSet());
    private final AtomicLong min = new AtomicLong(Long.MAX_VALUE);
    private volatile long latest = used();

    private Tether() {}

    public static void attach() {
        Tether tether = new Tether();
        for (GarbageCollectorMXBean collector : ManagementFactory.getGarbageCollectorMXBeans()) {
            if (collector instanceof NotificationEmitter emitter) {
                emitter.addNotificationListener((news, unused) -> tether.collected(news), null, null);
            }
        }
        Lifeline.hold(tether::answer);
    }

    private void collected(Notification news) {
        if (!news.getType().equals(GarbageCollectionNotificationInfo.GARBAGE_COLLECTION_NOTIFICATION)) {
            return;
        }
        long bytes =
                GarbageCollectionNotificationInfo.from((CompositeData) news.getUserData())
                        .getGcInfo()
                        .getMemoryUsageAfterGc()
                        .entrySet()
                        .stream()
                        .filter(pool -> heapPools.contains(pool.getKey()))
                        .map(Map.Entry::getValue)
                        .mapToLong(usage -> usage.getUsed())
                        .sum();
        // The pauses of a concurrent collector report no use at all.
        if (bytes > 0) {
            latest = bytes;
            min.accumulateAndGet(bytes, Math::min);
        }
    }

    private long answer(int question) {
        if (question == LIVE_HEAP) {
            System.gc();
            return used();
        }
        return Math.min(latest, min.getAndSet(Long.MAX_VALUE));
    }

    private static long used() {
        return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
    }
}

package org.oblivium.proxy.resp;

import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.oblivium.proxy.internal.MemoryBudget;
import org.oblivium.proxy.internal.MemoryBudget.Use;

/**
 * Holds all clients' input and output to the memory budget. Only the command thread may use it.
 *
 * <p>Clients are read freely until their commands take a quarter of the budget. Past that, each is read up to its fair
 * share, and larger commands take turns, so that one of them always gets to its end. Output cannot be held back in that
 * way, since many clients send a whole pipeline before they read. So clients that leave it unread are closed.
 */
final class SocketMemory {
    private static final long TURN_NANOS = TimeUnit.SECONDS.toNanos(10);
    private static final long STALL_NANOS = TimeUnit.SECONDS.toNanos(5);

    final MemoryBudget budget;
    private final Set<ClientMemory> clients = new LinkedHashSet<>();

    /** The clients that are sending a large command. Only the first is read. Each has the time at which it joined. */
    private final Map<ClientMemory, Long> queue = new LinkedHashMap<>();

    private long turnBegan;
    private long commitsSeen;

    /** Whether a whole turn has passed in a wait for memory, and no command of the queue has arrived since. */
    private boolean stuck;

    SocketMemory(MemoryBudget budget) {
        this.budget = budget;
    }

    /** Returns false if there is no memory for another connection. They may take a quarter of the budget. */
    boolean add(ClientMemory client, long connectionBytes) {
        if (budget.used(Use.CONNECTIONS) + connectionBytes > budget.capacity() / 4) {
            return false;
        }
        clients.add(client);
        budget.countConnections(1);
        return true;
    }

    void remove(ClientMemory client) {
        if (clients.remove(client)) {
            budget.countConnections(-1);
        }
        leaveLine(client);
    }

    /** No larger command could be run, since running it takes about twice its size again. */
    long largestCommand() {
        return budget.capacity() / 3;
    }

    /** Whether the client's socket may be read in large pieces, which might have to wait unparsed. */
    boolean mayReadMuch(ClientMemory client) {
        return queue.isEmpty() ? budget.buffered() <= budget.capacity() / 8 : first() == client;
    }

    /** Whether the client's arriving command may take {@code more} bytes now. */
    boolean admits(ClientMemory client, long more) {
        long capacity = budget.capacity();
        if (client.inputBytes() + more <= budget.fairShare()) {
            return true;
        }
        long submitted = budget.used(Use.SUBMITTED);
        long left = budget.free() - more;
        if (queue.isEmpty() && budget.used(Use.ARRIVING) + submitted + more <= capacity / 4 && left >= capacity / 4) {
            return true;
        } else if (client.awaitsReplies()) {
            // The client's earlier commands will free memory when they finish. One of them may block, so the client
            // must not take a place in the queue.
            return false;
        }
        if (queue.isEmpty()) {
            turnBegan = budget.nanoTime();
            stuck = false;
        }
        queue.computeIfAbsent(client, unused -> budget.nanoTime());
        return first() == client && submitted <= capacity / 8 && left >= capacity / 8;
    }

    /** Notes that the client's command has arrived whole. */
    void arrived(ClientMemory client) {
        stuck &= !queue.containsKey(client);
    }

    private ClientMemory first() {
        return queue.keySet().iterator().next();
    }

    void leaveLine(ClientMemory client) {
        if (!queue.isEmpty()) {
            turnBegan = first() == client ? budget.nanoTime() : turnBegan;
            queue.remove(client);
        }
    }

    /** Closes the clients with the largest buffers, for as long as buffers leave no room for anything else. */
    void checkBuffers() {
        while (budget.buffered() > budget.capacity() / 8 * 7) {
            ClientMemory largest = clients.stream()
                    .max(Comparator.comparingLong(ClientMemory::bufferedBytes))
                    .orElse(null);
            if (largest == null || largest.bufferedBytes() <= budget.fairShare()) {
                return;
            }
            largest.evict();
        }
    }

    /** Ends the waits that have lasted too long. Call it about ten times a second. */
    void tick() {
        budget.measure();
        long now = budget.nanoTime();
        if (budget.hasWaiters() || budget.free() < budget.capacity() / 4) {
            boolean wanted = budget.buffered() > budget.capacity() / 16;
            clients.stream()
                    .filter(client ->
                            (wanted && client.unreadFor(now) > STALL_NANOS) || client.orphanedFor(now) > TURN_NANOS)
                    .toList()
                    .forEach(ClientMemory::evict);
        }
        if (!queue.isEmpty()) {
            checkTurn(now);
        }
        commitsSeen = budget.commits();
    }

    /**
     * Refuses the first command if its turn has lasted too long. While the queue is stuck, a turn counts from when its client
     * joined, so that the clients do not each wait out the same shortage one after another.
     */
    private void checkTurn(long now) {
        ClientMemory first = first();
        if (first.waiting() && budget.commitsWillFree() && budget.commits() != commitsSeen) {
            turnBegan = now;
            stuck = false;
        } else if (now - (stuck && first.waiting() ? queue.getOrDefault(first, now) : turnBegan) > TURN_NANOS
                && (first.waiting() || queue.size() > 1)) {
            stuck = first.waiting();
            first.refuseArriving();
        }
    }
}

package org.oblivium.proxy.resp;

import java.util.Comparator;
import java.util.LinkedHashSet;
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

    /** The clients that are sending a large command. Only the first is read. */
    private final Set<ClientMemory> queue = new LinkedHashSet<>();

    private long turnBegan;
    private long commitsSeen;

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
        return queue.isEmpty()
                ? budget.used(Use.BUFFERS) <= budget.capacity() / 8
                : queue.iterator().next() == client;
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
        if (queue.add(client) && queue.size() == 1) {
            turnBegan = System.nanoTime();
        }
        return queue.iterator().next() == client && submitted <= capacity / 8 && left >= capacity / 8;
    }

    void leaveLine(ClientMemory client) {
        if (!queue.isEmpty()) {
            turnBegan = queue.iterator().next() == client ? System.nanoTime() : turnBegan;
            queue.remove(client);
        }
    }

    /** Closes the clients with the largest buffers, for as long as buffers leave no room for anything else. */
    void checkBuffers() {
        while (budget.used(Use.BUFFERS) > budget.capacity() / 8 * 7) {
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
        long now = System.nanoTime();
        if (budget.hasWaiters() || budget.free() < budget.capacity() / 4) {
            boolean wanted = budget.used(Use.BUFFERS) > budget.capacity() / 16;
            clients.stream()
                    .filter(client ->
                            (wanted && client.unreadFor(now) > STALL_NANOS) || client.orphanedFor(now) > TURN_NANOS)
                    .toList()
                    .forEach(ClientMemory::evict);
        }
        if (!queue.isEmpty()) {
            ClientMemory first = queue.iterator().next();
            if (first.waiting() && budget.commitsWillFree() && budget.commits() != commitsSeen) {
                turnBegan = now;
            } else if (now - turnBegan > TURN_NANOS && (first.waiting() || queue.size() > 1)) {
                first.refuseArriving();
            }
        }
        commitsSeen = budget.commits();
    }
}

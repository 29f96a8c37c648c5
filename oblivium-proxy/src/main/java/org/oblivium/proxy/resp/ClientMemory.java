package org.oblivium.proxy.resp;

import it.unimi.dsi.fastutil.longs.LongArrayFIFOQueue;
import org.oblivium.proxy.internal.MemoryBudget.Account;
import org.oblivium.proxy.internal.MemoryBudget.Use;

/** What one socket holds of the memory budget. A command is charged from its first byte until its reply. */
final class ClientMemory implements RespDecoder.Memory {
    /** The heap that a command takes besides its words, while it waits for its reply. */
    private static final int COMMAND_BYTES = 384;

    /** At least this much is reserved at a time, so that a small command consults the budget only once. */
    private static final int MIN_RESERVATION_BYTES = 1024;

    /** The socket that the memory is for. */
    interface Owner {
        /** Memory has been freed, so input that was left may now be read. */
        void resume();

        /** Skips the rest of the arriving command, and answers it with this error. */
        void refuseArriving(String error);

        /** Closes the connection, because of the memory that it holds. */
        void evict(long bytes);
    }

    private final SocketMemory sockets;
    private final Owner owner;
    private final Runnable resume = this::resume;
    private final Account connection;
    private final Account arriving;
    private final Account submitted;
    private final Account unsent;
    private final Account unparsed;
    private final LongArrayFIFOQueue submittedSizes = new LongArrayFIFOQueue(4);
    private long commandBytes;
    private long lastSent;
    private long lastAnswered;
    private boolean waiting;
    private boolean inputShut;
    private boolean forgotten;
    private boolean closed;

    ClientMemory(SocketMemory sockets, Owner owner) {
        this.sockets = sockets;
        this.owner = owner;
        connection = sockets.budget.open(Use.CONNECTIONS);
        arriving = sockets.budget.open(Use.ARRIVING);
        submitted = sockets.budget.open(Use.SUBMITTED);
        unsent = sockets.budget.open(Use.UNSENT);
        unparsed = sockets.budget.open(Use.UNPARSED);
    }

    /** Returns false if there is no memory for the connection. */
    boolean open(long connectionBytes) {
        boolean added = sockets.add(this, connectionBytes);
        connection.set(added ? connectionBytes : 0);
        return added;
    }

    @Override
    public boolean reserve(long total) {
        long more = total + COMMAND_BYTES - arriving.bytes();
        if (more > 0) {
            long reservation = Math.max(more, MIN_RESERVATION_BYTES);
            waiting = !sockets.admits(this, reservation);
            if (waiting) {
                sockets.budget.whenFreed(resume);
                return false;
            }
            arriving.add(reservation);
        }
        commandBytes = total;
        return true;
    }

    @Override
    public String refusalFor(long total) {
        return total <= sockets.largestCommand()
                ? ""
                : sockets.budget.refusal("the command is larger than the proxy has memory for");
    }

    @Override
    public void release() {
        waiting = false;
        commandBytes = 0;
        sockets.leaveLine(this);
        arriving.set(0);
    }

    @Override
    public void submit() {
        long bytes = commandBytes + COMMAND_BYTES;
        sockets.arrived(this);
        release();
        if (!forgotten) {
            submittedSizes.enqueue(bytes);
            submitted.add(bytes);
        }
    }

    /** Releases the charge for the oldest command, which has its reply. */
    void answered() {
        if (!submittedSizes.isEmpty()) {
            submitted.add(-submittedSizes.dequeueLong());
        }
        if (inputShut) {
            lastAnswered = sockets.budget.nanoTime();
        }
    }

    /** Releases the charge for all commands, since none of them will be answered. */
    void forget() {
        forgotten = true;
        submittedSizes.clear();
        submitted.set(0);
    }

    void inputShut() {
        inputShut = true;
        lastAnswered = sockets.budget.nanoTime();
    }

    void setUnparsed(int bytes) {
        if (!closed) {
            unparsed.set(bytes);
            sockets.checkBuffers();
        }
    }

    /** Output has been handed to the socket. */
    void sending(int bytes) {
        if (!closed) {
            lastSent = unsent.bytes() == 0 ? sockets.budget.nanoTime() : lastSent;
            unsent.add(bytes);
        }
    }

    void sent(int bytes) {
        if (!closed) {
            unsent.add(-bytes);
            lastSent = unsent.bytes() == 0 ? lastSent : sockets.budget.nanoTime();
        }
    }

    /** The socket is gone. Commands that have arrived may still run, and stay charged until {@link #forget}. */
    void close() {
        closed = true;
        sockets.remove(this);
        connection.set(0);
        unsent.set(0);
        unparsed.set(0);
    }

    /** Whether the arriving command waits for memory. */
    boolean waiting() {
        return waiting;
    }

    boolean awaitsReplies() {
        return !submittedSizes.isEmpty();
    }

    long inputBytes() {
        return arriving.bytes() + submitted.bytes();
    }

    long bufferedBytes() {
        return unsent.bytes() + unparsed.bytes();
    }

    /** For how long the client has had more than its share of output waiting, without reading any. */
    long unreadFor(long now) {
        return unsent.bytes() > sockets.budget.fairShare() ? now - lastSent : 0;
    }

    /**
     * For how long input has waited behind a blocked command since the client stopped sending. The client may have
     * left.
     */
    long orphanedFor(long now) {
        return inputShut && waiting && awaitsReplies() ? now - lastAnswered : 0;
    }

    void refuseArriving() {
        owner.refuseArriving(sockets.budget.refusal("too many large commands are arriving at once; try again"));
    }

    void evict() {
        long bytes = bufferedBytes();
        close();
        owner.evict(bytes);
    }

    private void resume() {
        if (waiting) {
            owner.resume();
        }
    }
}

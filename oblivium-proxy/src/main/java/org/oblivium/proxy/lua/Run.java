package org.oblivium.proxy.lua;

import java.time.Duration;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;
import org.oblivium.proxy.command.Invocation;
import org.oblivium.proxy.keyspace.Fault;
import org.oblivium.proxy.keyspace.Overrun;

/**
 * One attempt at a script.
 *
 * <p>When a command finds a block missing, the script cannot be suspended: it will be run again from the start. Until
 * then it is allowed a short way on, with nil for each missing reply, so that a loop over many keys asks for all their
 * blocks in one round. Nothing of that attempt is kept.
 */
public final class Run {
    private static final int CHECKS_AFTER_FAULT = 100;

    final Invocation call;
    final boolean readOnly;
    int protocol = 2;

    /** A library may run no command while it registers its functions. */
    boolean loading;

    @Nullable
    RandomGenerator seeded;

    private final long deadline;
    private final Duration timeLimit;
    private final long memoryBytes;
    private @Nullable RuntimeException ending;
    private int checksAfterFault;
    private long writtenBytes;

    /** Starts an attempt. The time limit covers all attempts at the script together. */
    public Run(Invocation call, boolean readOnly, Duration timeLimit, long memoryBytes) {
        this.call = call;
        this.readOnly = readOnly;
        this.timeLimit = timeLimit;
        this.memoryBytes = memoryBytes;
        deadline = System.nanoTime() + timeLimit.minus(call.timeSpent()).toNanos();
    }

    /** Records the exception that the attempt must end with, even if the script catches the error and goes on. */
    void end(RuntimeException reason) {
        ending = ending == null ? reason : ending;
        checksAfterFault += reason instanceof Fault ? 0 : CHECKS_AFTER_FAULT;
    }

    @Nullable
    RuntimeException ending() {
        return ending;
    }

    boolean stopped() {
        return checksAfterFault >= CHECKS_AFTER_FAULT;
    }

    boolean outOfTime() {
        boolean late = System.nanoTime() - deadline > 0;
        if (late) {
            end(new Overrun("ERR the script ran for more than " + timeLimit.toMillis()
                    + " ms (lua-time-limit), and changed nothing"));
        }
        return late;
    }

    boolean mustStop(double kibibytes) {
        checksAfterFault += ending == null || stopped() ? 0 : 1;
        return outOfTime() || overMemory(kibibytes) || stopped();
    }

    /** The words of a command that writes are kept until the script ends, so those add up. */
    boolean mayPass(long bytes, boolean kept) {
        writtenBytes += kept ? bytes : 0;
        return !overMemory((double) (writtenBytes + (kept ? 0 : bytes)) / 1024);
    }

    long memoryBytes() {
        return memoryBytes;
    }

    private boolean overMemory(double kibibytes) {
        boolean over = kibibytes * 1024 > (double) memoryBytes;
        if (over) {
            end(new Overrun(
                    "ERR the script took more than " + memoryBytes + " bytes (lua-memory-limit), and changed nothing"));
        }
        return over;
    }
}

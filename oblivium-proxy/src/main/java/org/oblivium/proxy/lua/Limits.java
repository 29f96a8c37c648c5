package org.oblivium.proxy.lua;

import java.util.function.BooleanSupplier;
import java.util.function.LongConsumer;

/** Lets Java code that works for a script notice that the script must end. Lua's own checks do not run meanwhile. */
final class Limits {
    private static final int WORK_PER_CHECK = 1024;

    private final BooleanSupplier mustStop;
    private final LongConsumer memory;
    private int work;

    /** {@code memory} throws if the attempt has no room for that many bytes. */
    Limits(BooleanSupplier mustStop, LongConsumer memory) {
        this.memory = memory;
        this.mustStop = mustStop;
    }

    /** Counts a small piece of work, and checks now and then. */
    void countWork() {
        if (++work == WORK_PER_CHECK) {
            work = 0;
            check();
        }
    }

    /** Ends the script unless there is room in the heap for this much garbage. */
    void require(long bytes) {
        memory.accept(bytes);
    }

    void check() {
        if (mustStop.getAsBoolean()) {
            throw new LuaStack.Raised("stopped");
        }
    }
}

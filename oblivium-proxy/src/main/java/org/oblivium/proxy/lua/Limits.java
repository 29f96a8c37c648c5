package org.oblivium.proxy.lua;

import java.util.function.BooleanSupplier;

/** Lets Java code that works for a script notice that the script must end. Lua's own checks do not run meanwhile. */
final class Limits {
    private static final int STEPS_PER_CHECK = 1024;

    private final BooleanSupplier mustStop;
    private int steps;

    Limits(BooleanSupplier mustStop) {
        this.mustStop = mustStop;
    }

    /** Counts a small piece of work, and checks now and then. */
    void step() {
        if (++steps == STEPS_PER_CHECK) {
            steps = 0;
            check();
        }
    }

    void check() {
        if (mustStop.getAsBoolean()) {
            throw new LuaStack.Raised("stopped");
        }
    }
}

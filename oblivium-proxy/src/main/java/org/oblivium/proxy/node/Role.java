package org.oblivium.proxy.node;

/** One of the parts that a process plays. */
interface Role extends AutoCloseable {
    void start();

    /** Does what is due by the clock, on the command thread, about ten times a second. */
    void tick();

    /** Whether it has served at some time since the start. */
    boolean started();

    /** Whether its group has a leader that serves it, or it needs none. */
    boolean led();

    /** Whether it would serve a request now. */
    default boolean ready() {
        return led();
    }

    /** Passes any leadership on. It blocks. */
    default void handOver() {}

    @Override
    void close();
}

package org.oblivium.proxy.command;

/** The parts that the {@link Scheduler}, the {@link Sequencer} and the {@link Dispatcher} all use. */
record SchedulerContext(
        Instance instance,
        Availability availability,
        MigrationThrottle throttle,
        KeyspaceLock lock,
        MemoryAdmission memory,
        Runner runner,
        RunAhead runAhead,
        KeyLocks keyLocks,
        DryRuns dryRuns) {}

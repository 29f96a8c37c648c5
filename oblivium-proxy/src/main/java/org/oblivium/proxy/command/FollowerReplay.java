package org.oblivium.proxy.command;

import org.oblivium.proxy.keyspace.internal.Allowance;

/** Applies a leader's {@link SharedChanges} on a follower, so that they are in force if the follower becomes leader. */
final class FollowerReplay {
    private final Instance instance;
    private final Runner runner;
    private final Call.Listener listener;

    FollowerReplay(Instance instance, Runner runner, Call.Listener listener) {
        this.instance = instance;
        this.runner = runner;
        this.listener = listener;
    }

    /** A change is either a local command, which runs without any checks, or the text of all users. */
    void apply(byte[][] words) {
        Command command = instance.commands().find(words);
        if (command == null) {
            instance.shared().takeUsers(instance.users(), words);
        } else {
            Session session = new Session(0, new NullConnection(), instance.now(), true, instance.budget());
            runner.runLocal(Call.of(listener, session, command, words, Call.History.NONE), Allowance.unlimited());
        }
    }
}

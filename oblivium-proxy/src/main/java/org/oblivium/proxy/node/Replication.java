package org.oblivium.proxy.node;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.oblivium.crypto.KeyRing;
import org.oblivium.journal.Journal;
import org.oblivium.journal.State;
import org.oblivium.proxy.command.Reply;
import org.oblivium.proxy.command.Service;
import org.oblivium.proxy.keyspace.Keyspace;
import org.oblivium.proxy.state.Charter;

/** Where a shard gets its journal and its clients: on its own, or as a member of a group. */
interface Replication extends AutoCloseable {
    /** A journal that takes commits, or null while another node leads. For the round thread. */
    @Nullable
    Journal journal();

    /** The state to start from, given the empty one of a journal that has none. For the round thread. */
    default State inherit(Journal journal, State recovered) {
        return recovered;
    }

    /** This and the methods below are for the command thread, unless they say otherwise. */
    Service service();

    void serve(Keyspace keyspace, Charter charter, Journal journal);

    /** The keyspace must not be used again. The cause is empty if that is only because another node leads. */
    void lose(String cause);

    /** {@code outage} is why the store is not to be waited for, or null. */
    void tick(@Nullable String outage);

    /** Whether clients' commands reach a keyspace. Any thread may ask. */
    boolean led();

    /** Whether they do, and whoever has that keyspace has not said that its store is down. Any thread may ask. */
    default boolean ready() {
        return led();
    }

    /** Fields for {@code INFO oblivium}. */
    Map<String, String> status();

    /** Runs a sub-command of {@code OBLIVIUM CLUSTER}. It blocks, so it is for a thread of its own. */
    Reply administer(List<String> words);

    /** Takes a change of master key one stage further on the other members. It blocks. */
    void changeKeyElsewhere(Path file, String fingerprint, KeyRing.Stage stage);

    /** Passes the leadership on, if this node has it and can. It blocks. */
    void handOver();

    @Override
    void close();
}

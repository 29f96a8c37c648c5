package org.oblivium.proxy.node;

import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.oblivium.journal.State;
import org.oblivium.proxy.config.Config;
import org.oblivium.proxy.state.Charter;
import org.oblivium.proxy.state.Generation;
import org.oblivium.proxy.state.StateFolder;
import org.oblivium.store.Store;

/** Keeps the stores of a group's present charter open, from one term of leadership to the next. For the round thread. */
final class OpenStores implements AutoCloseable {
    private final Config config;
    private final StateFolder folder;
    private final Function<Charter, List<Store>> backShards;
    private @Nullable Generation open;

    /** {@code backShards} gives what a stash shard has in the place of stores, and nothing for any other. */
    OpenStores(Config config, StateFolder folder, Function<Charter, List<Store>> backShards) {
        this.config = config;
        this.folder = folder;
        this.backShards = backShards;
    }

    /**
     * The stores of the state's charter. A state that has none is given one, from this node's settings.
     *
     * @throws SettingException if the settings disagree with it
     */
    Generation of(State state) {
        Charter charter = Charter.in(state);
        if (charter == null) {
            charter = Charter.first(config, folder.keys().newest());
            use(charter).checkNew();
            charter.putIn(state);
        }
        charter.check(config);
        return use(charter);
    }

    private Generation use(Charter charter) {
        if (open == null || !open.charter().storeId().equals(charter.storeId())) {
            close();
            open = Generation.of(charter, config, folder, backShards.apply(charter));
        }
        return open;
    }

    @Override
    public void close() {
        if (open != null) {
            open.close();
            open = null;
        }
    }
}

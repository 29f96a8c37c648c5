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

/**
 * Keeps the stores of the present {@link Charter} open, so that a node which leads again need not reconnect. Only the
 * round thread uses it.
 */
final class OpenStores implements AutoCloseable {
    private final Config config;
    private final StateFolder folder;
    private final Function<Charter, List<Store>> backShards;
    private @Nullable Generation open;

    /**
     * {@code backShards} returns a stash shard's links to the ORAM shards, which take the place of stores. For any
     * other role it returns an empty list.
     */
    OpenStores(Config config, StateFolder folder, Function<Charter, List<Store>> backShards) {
        this.config = config;
        this.folder = folder;
        this.backShards = backShards;
    }

    /**
     * Returns the stores that the state's charter describes. A new state first gets a charter from this node's
     * settings.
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

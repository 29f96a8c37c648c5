package org.oblivium.proxy.node;

import java.util.List;
import java.util.function.DoubleConsumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.oblivium.journal.Journal;
import org.oblivium.journal.State;
import org.oblivium.proxy.config.Config;
import org.oblivium.proxy.config.KeyFrequencies;
import org.oblivium.proxy.config.Option;
import org.oblivium.proxy.family.Families;
import org.oblivium.proxy.keyspace.Keyspace;
import org.oblivium.proxy.keyspace.KeyspaceLimits;
import org.oblivium.proxy.state.Charter;
import org.oblivium.proxy.state.Generation;
import org.oblivium.proxy.upkeep.Restore;
import org.oblivium.proxy.upkeep.Upkeep;
import org.oblivium.round.Pace;
import org.oblivium.round.RoundDriver;
import org.oblivium.round.RoundMeters;
import org.oblivium.round.internal.GatedQueue;
import org.oblivium.store.Store;

/** Joins the journal, the stores and the scheme into a keyspace: at the start, on becoming leader, and after a migration. */
final class KeyspaceOpener implements RoundThread.Owner {
    private final Shard.Parts parts;
    private final Config config;
    private final Replication replication;
    private final Upkeep upkeep;
    private final RoundMeters meters;
    private final StoreWaitMonitor storeWaits;
    private final DoubleConsumer formatProgress;
    private final OpenStores openStores;
    private final @Nullable EpochMember epochs;

    KeyspaceOpener(
            Shard.Parts parts,
            Replication replication,
            Upkeep upkeep,
            RoundMeters meters,
            StoreWaitMonitor storeWaits,
            DoubleConsumer formatProgress,
            Function<Charter, List<Store>> backShards,
            @Nullable EpochMember epochs) {
        this.epochs = epochs;
        this.parts = parts;
        this.replication = replication;
        this.upkeep = upkeep;
        this.meters = meters;
        this.storeWaits = storeWaits;
        this.formatProgress = formatProgress;
        config = parts.config();
        openStores = new OpenStores(config, parts.folder(), backShards);
    }

    @Override
    public @Nullable Journal newJournal() {
        return replication.journal();
    }

    @Override
    public RoundDriver open(Journal journal) {
        storeWaits.begin(journal::writable);
        State state = replication.inherit(journal, journal.recover());
        Restore.checkFinished(state);
        return start(journal, state);
    }

    /** Switches to a migration's new state once it is ready. One commit replaces the whole of the old state. */
    @Override
    public RoundDriver next(RoundDriver driver, Journal journal) {
        State migrated = upkeep.takeMigrated(driver.blocks());
        if (migrated == null) {
            return driver;
        }
        driver.settle();
        journal.commit(migrated.freeze().chunks());
        return start(journal, migrated);
    }

    private RoundDriver start(Journal journal, State state) {
        Generation used = openStores.of(state);
        Charter charter = used.charter();
        Pace pace = config.pace(used.layout());
        // A migration renumbers the blocks, so the operator's key frequencies describe only the first store.
        KeyFrequencies frequencies = charter.suffix().isEmpty()
                ? config.keyFrequencies(used.layout().geometry().capacity())
                : KeyFrequencies.NONE;
        meters.forgetScheme();
        RoundDriver driver = RoundDriver.open(
                used.assemble(config, journal, storeWaits, meters, frequencies.weights()),
                state,
                parts.commandThread(),
                formatProgress);
        driver.pad(config.padding(used.layout()));
        if (pace != null) {
            driver.keep(pace);
        }
        if (epochs != null) {
            GatedQueue queue = driver.gate(epochs::changed);
            parts.commandThread().execute(() -> epochs.join(queue));
        }
        KeyspaceLimits limits = new KeyspaceLimits(
                config.integer(Option.MAX_KEY_SIZE), config.integer(Option.PROTO_MAX_BULK_LEN),
                config.number(Option.MAX_COMMAND_SIZE), config.number(Option.MAX_DIRECTORY_SIZE));
        Keyspace keyspace = new Keyspace(driver.blocks(), limits, used.key().prf("names"), frequencies.keys());
        storeWaits.serving();
        boolean copied = Charter.wasCopied(state);
        Runnable serve = () -> {
            replication.serve(keyspace, charter, journal);
            upkeep.serve(keyspace, charter);
        };
        parts.commandThread()
                .execute(() -> keyspace.repairMembers(
                        copied, parts.instance().budget().capacity() / 2, Families::repairedItems, serve));
        return driver;
    }

    @Override
    public void failed(String cause) {
        storeWaits.begin(() -> true);
        parts.commandThread().execute(() -> {
            if (epochs != null) {
                epochs.leave();
            }
            replication.lose(cause);
            upkeep.lose();
        });
    }

    @Override
    public void close() {
        openStores.close();
    }
}

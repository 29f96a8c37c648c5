package org.oblivium.proxy.node;

import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.function.DoubleConsumer;
import org.jspecify.annotations.Nullable;
import org.oblivium.crypto.MasterKey;
import org.oblivium.io.Failure;
import org.oblivium.journal.Journal;
import org.oblivium.journal.LocalJournal;
import org.oblivium.proxy.command.Scheduler;
import org.oblivium.proxy.config.Backend;
import org.oblivium.proxy.config.Config;
import org.oblivium.proxy.config.KeyFrequencies;
import org.oblivium.proxy.config.Layout;
import org.oblivium.proxy.config.Option;
import org.oblivium.proxy.keyspace.Keyspace;
import org.oblivium.proxy.keyspace.KeyspaceLimits;
import org.oblivium.round.Assembly;
import org.oblivium.round.RoundDriver;
import org.oblivium.round.RoundMeters;
import org.oblivium.spi.SettingException;
import org.oblivium.store.Store;
import org.oblivium.store.StoreException;

/** Joins the state folder, the stores and the scheme into a keyspace, at the start and after a failed commit. */
final class Engine implements RoundThread.Owner, AutoCloseable {
    /** A rough cost in heap of a block's entries in a scheme's tables, before any cache. */
    private static final int TABLE_BYTES_PER_BLOCK = 48;

    private final SecureRandom entropy = new SecureRandom();
    private final Config config;
    private final Layout layout;
    private final KeyFrequencies frequencies;
    private final StateFolder folder;
    private final Wiring wiring;
    private final List<Store> stores;

    /** The parts of the proxy that outlive any one keyspace. */
    record Wiring(
            Scheduler scheduler,
            Executor commandThread,
            Watchdog watchdog,
            RoundMeters meters,
            DoubleConsumer formatProgress) {}

    Engine(Config config, Layout layout, StateFolder folder, Wiring wiring) {
        this.config = config;
        this.layout = layout;
        this.folder = folder;
        this.wiring = wiring;
        frequencies = config.keyFrequencies(layout.geometry().capacity());
        if (folder.isNew()) {
            checkHeap();
        }
        stores = config.backend().open(folder.path(), layout, this::scopedKey);
    }

    private Backend.@Nullable ScopedKey scopedKey() {
        return folder.isNew() ? null : new Backend.ScopedKey(HexFormat.of().formatHex(folder.storeId()), folder.key());
    }

    /** A capacity is fixed for good, so one that would run out of memory while formatting is refused first. */
    private void checkHeap() {
        long perBlock = TABLE_BYTES_PER_BLOCK + layout.geometry().blockSize() / 50L;
        long most = Runtime.getRuntime().maxMemory() / 2 / perBlock;
        if (layout.geometry().capacity() > most) {
            throw new SettingException(
                    "capacity must be at most " + most + " with this heap; raise -Xmx in JAVA_OPTS for more");
        }
    }

    @Override
    public Journal newJournal() {
        if (folder.isNew()) {
            stores.forEach(Engine::checkUnused);
            folder.create(layout.fixed(), entropy);
        }
        return new LocalJournal(folder.journal(), folder.key(), entropy, config.number(Option.SNAPSHOT_AFTER));
    }

    /** This comes before the folder fixes any setting, so that a start that fails here can be tried with others. */
    private static void checkUnused(Store store) {
        try {
            if (store.read(new byte[0]).fence() != null) {
                throw new StoreException(
                        store, "belongs to another state folder; use that folder, or another store or namespace");
            }
        } catch (StoreException e) {
            throw new Failure(String.valueOf(e.getMessage()), e);
        }
    }

    @Override
    public RoundDriver open(Journal journal) {
        MasterKey key = folder.key();
        Assembly parts = new Assembly(
                layout.geometry(),
                layout.blueprint(),
                key,
                folder.storeId(),
                journal,
                stores,
                wiring.watchdog,
                entropy,
                wiring.meters,
                config.number(Option.HEAL_BUFFER_SIZE),
                config.acceptDataLoss(),
                frequencies.weights());
        RoundDriver driver = RoundDriver.open(parts, wiring.commandThread, wiring.formatProgress);
        KeyspaceLimits limits = new KeyspaceLimits(
                config.integer(Option.MAX_KEY_SIZE),
                config.integer(Option.PROTO_MAX_BULK_LEN),
                config.number(Option.MAX_COMMAND_SIZE),
                config.number(Option.MAX_DIRECTORY_SIZE));
        Keyspace keyspace = new Keyspace(driver.blocks(), limits, key.prf("names"), frequencies.keys());
        wiring.watchdog.serving();
        wiring.commandThread.execute(() -> wiring.scheduler.attach(keyspace));
        return driver;
    }

    @Override
    public void failed(String cause) {
        wiring.commandThread.execute(() -> wiring.scheduler.detach(cause));
    }

    @Override
    public void close() {
        stores.forEach(Store::close);
    }
}

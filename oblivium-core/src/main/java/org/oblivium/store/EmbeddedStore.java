package org.oblivium.store;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.oblivium.io.DurableFiles;
import org.rocksdb.CompressionType;
import org.rocksdb.InfoLogLevel;
import org.rocksdb.NativeLibraryLoader;
import org.rocksdb.Options;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.rocksdb.WriteBatch;
import org.rocksdb.WriteOptions;

/** A store in a local RocksDB. RocksDB locks its folder, so the fence cannot change between a read and a write. */
public final class EmbeddedStore implements Store {
    private static final byte[] FENCE_KEY = "fence".getBytes(US_ASCII);

    private final Path folder;
    private @Nullable Database database;

    private record Database(Options options, WriteOptions forced, RocksDB rocks) {}

    /** The database is opened, or created, at the first read. */
    public EmbeddedStore(Path folder) {
        this.folder = folder;
    }

    @Override
    public Reading read(byte[] labels) throws StoreException {
        List<byte[]> keys = new ArrayList<>();
        keys.add(FENCE_KEY);
        for (int i = 0; i < labels.length / LABEL_BYTES; i++) {
            keys.add(Batch.label(labels, i));
        }
        try {
            RocksDB rocks = database().rocks();
            List<byte @Nullable []> found = new ArrayList<>();
            // Unlike multiGet, get tells an error from a missing key, and an error must not mark a block lost.
            for (byte[] key : keys) {
                found.add(rocks.get(key));
            }
            return new Reading(found.get(0), found.subList(1, found.size()));
        } catch (RocksDBException | IOException e) {
            close();
            throw new StoreException(this, "cannot be read", e);
        }
    }

    @Override
    public void write(Batch batch, byte[] fence) throws StoreException {
        Database open = requireNonNull(database, "a write needs a read before it");
        try (WriteBatch changes = new WriteBatch()) {
            for (int i = 0; i < batch.writeCount(); i++) {
                changes.put(Batch.label(batch.labels(), i), batch.object(i));
            }
            for (int i = 0; i < batch.deleteCount(); i++) {
                changes.delete(Batch.label(batch.deletes(), i));
            }
            changes.put(FENCE_KEY, fence);
            open.rocks().write(open.forced(), changes);
        } catch (RocksDBException e) {
            // RocksDB stays read-only after a write error, until it is opened again.
            close();
            throw new StoreException(this, "cannot be written", e);
        }
    }

    private Database database() throws RocksDBException, IOException {
        if (database == null) {
            DurableFiles.createFolder(folder);
            loadLibrary();
            Options options = new Options()
                    .setCreateIfMissing(true)
                    .setCompressionType(CompressionType.NO_COMPRESSION)
                    .setInfoLogLevel(InfoLogLevel.WARN_LEVEL)
                    .setKeepLogFileNum(2);
            try {
                RocksDB rocks = RocksDB.open(options, folder.toString());
                database = new Database(options, new WriteOptions().setSync(true), rocks);
            } catch (RocksDBException e) {
                options.close();
                throw e;
            }
        }
        return database;
    }

    /** By default each start unpacks the library under a new temporary name, which a kill would leave behind. */
    private void loadLibrary() throws IOException {
        try {
            NativeLibraryLoader.getInstance()
                    .loadLibrary(folder.toAbsolutePath().toString());
        } catch (UnsatisfiedLinkError mountedNoExec) {
            try {
                NativeLibraryLoader.getInstance().loadLibrary(null);
            } catch (UnsatisfiedLinkError | IOException unusable) {
                throw new IOException(
                        "RocksDB's native library cannot be loaded from this folder or from java.io.tmpdir: "
                                + unusable.getMessage());
            }
        }
    }

    @Override
    public String describe() {
        return "the embedded store in " + folder;
    }

    @Override
    public void close() {
        if (database != null) {
            database.rocks().close();
            database.forced().close();
            database.options().close();
            database = null;
        }
    }

    @Override
    public void erase() throws StoreException {
        close();
        try {
            DurableFiles.deleteTree(folder);
        } catch (IOException e) {
            throw new StoreException(this, "cannot be erased", e);
        }
    }
}

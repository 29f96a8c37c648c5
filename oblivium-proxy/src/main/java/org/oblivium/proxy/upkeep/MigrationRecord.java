package org.oblivium.proxy.upkeep;

import org.jspecify.annotations.Nullable;
import org.oblivium.io.Failure;
import org.oblivium.io.Packer;
import org.oblivium.io.Unpacker;
import org.oblivium.proxy.state.Charter;
import org.oblivium.spi.Tables;

/**
 * What the journal records of a migration, so that a restart or a new leader can finish it.
 *
 * @param target the store that is being filled, or null once it is in use
 * @param keyFile where its master key is, or empty if that is not changing
 * @param leftover a {@link Charter#pinned} store to erase: the half-filled one, or after the switch the old one
 */
record MigrationRecord(
        @Nullable Charter target, String keyFile, @Nullable Charter leftover) {
    static final MigrationRecord NONE = new MigrationRecord(null, "", null);

    private static final int VERSION = 1;
    private static final String TABLE = "upkeep/agenda";

    static MigrationRecord in(Tables tables) {
        byte[] bytes = tables.bytes(TABLE).get(0);
        if (bytes == null) {
            return NONE;
        }
        Unpacker in = new Unpacker(bytes);
        Failure.checkVersion("the journal's record of a migration", in.integer(), VERSION);
        return new MigrationRecord(charter(in.bytes()), in.text(), charter(in.bytes()));
    }

    MigrationRecord putIn(Tables tables) {
        tables.bytes(TABLE)
                .put(
                        0,
                        new Packer()
                                .number(VERSION)
                                .bytes(bytes(target))
                                .text(keyFile)
                                .bytes(bytes(leftover))
                                .toBytes());
        return this;
    }

    private static @Nullable Charter charter(byte[] bytes) {
        return bytes.length == 0 ? null : Charter.decode(bytes);
    }

    private static byte[] bytes(@Nullable Charter charter) {
        return charter == null ? new byte[0] : charter.encode();
    }
}

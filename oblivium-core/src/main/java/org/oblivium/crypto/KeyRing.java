package org.oblivium.crypto;

import java.security.SecureRandom;
import java.util.List;
import java.util.Optional;
import java.util.random.RandomGenerator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.oblivium.io.Packer;
import org.oblivium.io.Unpacker;

/**
 * The master key, and those that it has replaced. Any thread may use it.
 *
 * <p>The nodes of a group cannot change keys at one instant, so a change has three stages, and no node enters one until
 * all have finished the one before. Former keys are kept, sealed under the newest, to open what they once sealed.
 */
public final class KeyRing {
    /** How far the change to the newest key has got. The order is part of the stored format. */
    public enum Stage {
        /** The newest key is accepted, and the one before it is still used. */
        ACCEPTED,
        /** The newest key is used, and the one before it is still accepted from peers. */
        USED,
        /** Only the newest key is used or accepted. */
        ALONE
    }

    private record Keys(List<MasterKey> newestFirst, Stage stage) {}

    private volatile Keys keys;

    public KeyRing(MasterKey key) {
        keys = new Keys(List.of(key), Stage.ALONE);
    }

    public MasterKey newest() {
        return keys.newestFirst.get(0);
    }

    /** The key for whatever is sealed or signed now. */
    public MasterKey current() {
        Keys now = keys;
        return now.newestFirst.get(now.stage == Stage.ACCEPTED ? 1 : 0);
    }

    /** The keys that a peer may prove itself with. */
    public List<MasterKey> trusted() {
        Keys now = keys;
        return now.newestFirst.subList(0, now.stage == Stage.ALONE ? 1 : 2);
    }

    public Optional<MasterKey> find(String fingerprint) {
        return all().stream()
                .filter(key -> key.fingerprint().equals(fingerprint))
                .findFirst();
    }

    public List<String> formerFingerprints() {
        return all().stream().skip(1).map(MasterKey::fingerprint).toList();
    }

    List<MasterKey> all() {
        return keys.newestFirst;
    }

    /** The ring once a change to {@code key} has reached {@code stage}. A change never goes back. */
    public KeyRing advanced(MasterKey key, Stage stage) {
        Keys now = keys;
        KeyRing next = new KeyRing(key);
        if (now.newestFirst.get(0).fingerprint().equals(key.fingerprint())) {
            next.keys = stage.compareTo(now.stage) > 0 ? new Keys(now.newestFirst, stage) : now;
        } else {
            next.keys = new Keys(
                    Stream.concat(Stream.of(key), now.newestFirst.stream()).toList(), stage);
        }
        return next;
    }

    /** The stage and the former keys, sealed under the newest. */
    public byte[] export(RandomGenerator entropy) {
        Keys now = keys;
        byte[] plain = new Packer()
                .constant(now.stage)
                .list(now.newestFirst.subList(1, now.newestFirst.size()), (out, key) -> out.bytes(key.secret()))
                .toBytes();
        return now.newestFirst.get(0).sealer("former-keys", entropy).seal(plain, new byte[0]);
    }

    /** The ring that was exported, or null if {@code newest} was not its newest key. */
    public static @Nullable KeyRing load(MasterKey newest, byte[] exported) {
        byte[] plain = newest.sealer("former-keys", new SecureRandom()).open(exported, new byte[0]);
        if (plain == null) {
            return null;
        }
        Unpacker in = new Unpacker(plain);
        Stage stage = in.constant(Stage.values());
        List<MasterKey> former = in.list(each -> new MasterKey(each.bytes()));
        KeyRing ring = new KeyRing(newest);
        ring.keys = new Keys(Stream.concat(Stream.of(newest), former.stream()).toList(), stage);
        return ring;
    }

    /** Puts another ring's keys in force for all who hold this one. Save them first. */
    public void become(KeyRing other) {
        keys = other.keys;
    }
}

package org.oblivium.proxy.transfer;

import static java.util.Objects.requireNonNull;

import java.math.BigInteger;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.bouncycastle.crypto.digests.SHA256Digest;
import org.jspecify.annotations.Nullable;
import org.oblivium.proxy.text.Text;

/** Tells which keys differ between two servers. Payloads differ for equal values, so the elements are compared. */
final class Comparer {
    /** How far two expiries may differ when a server tells only the time that is left. */
    private static final long LEEWAY_MILLIS = 2000;

    private final KeyReader source;
    private final KeyReader target;
    private final ExpiringFields sourceFields;
    private final ExpiringFields targetFields;

    Comparer(KeyReader source, KeyReader target) {
        this.source = source;
        this.target = target;
        sourceFields = new ExpiringFields(source);
        targetFields = new ExpiringFields(target);
    }

    /** Those of the source's keys that the target lacks, or holds with another type, value or expiry. */
    List<KeyInfo> differing(List<byte[]> names) {
        List<KeyInfo> different = new ArrayList<>();
        for (List<KeyInfo> group : KeyInfo.groups(source.find(names))) {
            Map<String, KeyInfo> copies = new HashMap<>();
            target.find(group.stream().map(KeyInfo::name).toList())
                    .forEach(copy -> copies.put(Text.of(copy.name()), copy));
            Map<Boolean, List<KeyInfo>> alike = group.stream()
                    .collect(Collectors.partitioningBy(key -> alike(key, copies.get(Text.of(key.name())))));
            List<KeyInfo> candidates = requireNonNull(alike.get(true));
            List<BigInteger> wanted = digests(source, candidates);
            List<BigInteger> held = digests(target, candidates);
            different.addAll(requireNonNull(alike.get(false)));
            // No copy carries a field's expiry, and a field may have been given one since the copying began.
            Set<KeyInfo> expiring = new HashSet<>(sourceFields.among(candidates));
            expiring.addAll(targetFields.among(candidates));
            IntStream.range(0, candidates.size())
                    .filter(i -> !wanted.get(i).equals(held.get(i)) || expiring.contains(candidates.get(i)))
                    .forEach(i -> different.add(candidates.get(i)));
        }
        if (different.stream().anyMatch(key -> key.expiresAt() != KeyInfo.NEVER)) {
            // A key that expired between the two readings is no difference.
            long now = Math.max(source.now(), target.now());
            different.removeIf(key -> key.expiresAt() != KeyInfo.NEVER && key.expiresAt() <= now);
        }
        return different;
    }

    private boolean alike(KeyInfo key, @Nullable KeyInfo copy) {
        return copy != null
                && key.valueType() != null
                && key.valueType() == copy.valueType()
                && key.length() == copy.length()
                && Math.abs(key.expiresAt() - copy.expiresAt()) <= (modern() ? 0 : LEEWAY_MILLIS);
    }

    /** The sum of the hashes of each key's elements, which does not depend on the order that they come in. */
    private List<BigInteger> digests(KeyReader side, List<KeyInfo> keys) {
        Iterator<ValueType.Page> first =
                side.firstPages(keys, KeyInfo::pageElements).iterator();
        List<BigInteger> digests = new ArrayList<>();
        for (KeyInfo key : keys) {
            Sum sum = new Sum(requireNonNull(key.valueType()).ordered());
            side.readOn(key, first.next(), page -> page.elements().forEach(sum::add));
            if (key.valueType() == ValueType.STREAM) {
                StreamState.describe(
                        side.remote, key.name(), key.name(), modern(), commands -> commands.forEach(sum::add));
            }
            digests.add(sum.total);
        }
        return digests;
    }

    private boolean modern() {
        return source.exactExpiry && target.exactExpiry;
    }

    private static final class Sum {
        private final SHA256Digest hash = new SHA256Digest();
        private final boolean ordered;
        private long count;
        private BigInteger total = BigInteger.ZERO;

        Sum(boolean ordered) {
            this.ordered = ordered;
        }

        void add(List<?> words) {
            update(Text.bytes(ordered ? count++ + ":" : ""));
            for (Object word : words) {
                byte[] bytes = word instanceof byte[] raw ? raw : Text.bytes(word.toString());
                update(Text.bytes(bytes.length + ":"));
                update(bytes);
            }
            byte[] digest = new byte[hash.getDigestSize()];
            hash.doFinal(digest, 0);
            total = total.add(new BigInteger(digest));
        }

        private void update(byte[] bytes) {
            hash.update(bytes, 0, bytes.length);
        }
    }
}

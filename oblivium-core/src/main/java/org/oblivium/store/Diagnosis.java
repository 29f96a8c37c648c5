package org.oblivium.store;

import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.oblivium.io.Failure;

/** Reads what a store's replies say about how it is set up. */
final class Diagnosis {
    static final String HASH_TAG_CURE = "give it as redis://, with a hash tag in the namespace, such as {oblivium}";

    static final String NO_CLUSTER_CURE = "give it as redis:// or rediss://, since it is no cluster";

    private static final Pattern POLICY = Pattern.compile("(?m)^maxmemory_policy:([\\w-]{1,64})");

    private Diagnosis() {}

    /** What to do about an error that shows a single address to be a cluster's. */
    static Optional<String> ofCluster(Throwable error) {
        String reason = Failure.reason(error);
        String cluster = "is a node of a Redis Cluster; give its address as redis-cluster://";
        if (reason.startsWith("MOVED ")) {
            return Optional.of(cluster);
        }
        return reason.matches("(?s)(ERR )?CROSSSLOT .*")
                ? Optional.of(cluster + ". If it is behind a proxy that has no CLUSTER SLOTS, " + HASH_TAG_CURE)
                : Optional.empty();
    }

    /** The policy in a reply to {@code INFO memory}. */
    static Optional<String> evictionPolicy(String info) {
        Matcher line = POLICY.matcher(info);
        return line.find() ? Optional.of(line.group(1)) : Optional.empty();
    }

    /** No object has a time to live, so a volatile policy evicts none. Providers have names of their own for the others. */
    static boolean evicts(String policy) {
        return !policy.equals("noeviction") && !policy.startsWith("volatile-");
    }
}

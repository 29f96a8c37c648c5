package org.oblivium.proxy.command.internal;

import java.util.Arrays;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Redis's ACL categories, in Redis's order. A row names only those that do not follow from its flags. */
public enum Category implements Attribute {
    KEYSPACE,
    READ,
    WRITE,
    SET,
    SORTEDSET,
    LIST,
    HASH,
    STRING,
    BITMAP,
    HYPERLOGLOG,
    GEO,
    STREAM,
    PUBSUB,
    ADMIN,
    FAST,
    SLOW,
    BLOCKING,
    DANGEROUS,
    CONNECTION,
    TRANSACTION,
    SCRIPTING;

    /** The category with this name, which has no {@code @}, or null. */
    static @Nullable Category named(String word) {
        return Arrays.stream(values())
                .filter(category -> category.word().equals(word))
                .findFirst()
                .orElse(null);
    }

    public String word() {
        return name().toLowerCase(Locale.ROOT);
    }
}

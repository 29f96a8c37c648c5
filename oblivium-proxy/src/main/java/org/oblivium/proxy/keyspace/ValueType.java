package org.oblivium.proxy.keyspace;

import java.util.Locale;
import org.oblivium.io.Failure;

/** The kinds of value. Their codes are part of the stored format. */
public enum ValueType {
    STRING(0),
    LIST(1),
    SET(2),
    ZSET(3),
    HASH(4),
    STREAM(5);

    private static final ValueType[] ALL = values();

    final byte code;

    ValueType(int code) {
        this.code = (byte) code;
    }

    static ValueType of(byte code) {
        for (ValueType type : ALL) {
            if (type.code == code) {
                return type;
            }
        }
        throw new Failure("the state folder holds a kind of value that this release does not know; upgrade Oblivium");
    }

    /** The word that {@code TYPE} answers. */
    public String word() {
        return name().toLowerCase(Locale.ROOT);
    }
}

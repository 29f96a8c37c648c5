package org.oblivium.proxy.command.internal;

import java.util.Arrays;
import org.oblivium.proxy.text.Text;

/**
 * The ACL rights that a command needs to its keys. To read is to learn something of the value, so {@code EXISTS} needs
 * neither right and {@code LPOP} needs both. A row that names none gets {@link #READS} if it is {@link Flag#READONLY},
 * and otherwise {@link #WRITES}.
 */
public enum KeyRights implements Attribute {
    NONE(0, 0),
    READS(Bits.READ, Bits.READ),
    WRITES(Bits.WRITE, Bits.WRITE),
    /** It reads and writes every key. */
    UPDATES(Bits.BOTH, Bits.BOTH),
    READS_FIRST_WRITES_REST(Bits.READ, Bits.WRITE),
    WRITES_FIRST_READS_REST(Bits.WRITE, Bits.READ),
    UPDATES_FIRST_READS_REST(Bits.BOTH, Bits.READ),
    UPDATES_FIRST_WRITES_REST(Bits.BOTH, Bits.WRITE);

    /** The rights to one key, as a bit mask. */
    public static final class Bits {
        public static final int READ = 1;
        public static final int WRITE = 2;
        public static final int BOTH = READ | WRITE;

        private Bits() {}
    }

    private final int first;
    private final int rest;

    KeyRights(int first, int rest) {
        this.first = first;
        this.rest = rest;
    }

    /** Whether the option stands among the words from index {@code from} on, for rights that depend on an option. */
    public static boolean hasOption(byte[][] words, int from, String option) {
        return Arrays.stream(words)
                .skip(from)
                .anyMatch(word ->
                        word.length == option.length() && Text.lower(word).equals(option));
    }

    /** The {@link Bits} that are needed to the command's key with this index. */
    public int toKey(int index) {
        return index == 0 ? first : rest;
    }
}

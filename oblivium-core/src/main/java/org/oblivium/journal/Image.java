package org.oblivium.journal;

import java.util.function.Consumer;

/** Tables frozen at one moment. Any thread may write them out while the live tables go on changing. */
@FunctionalInterface
public interface Image {
    /** Emits chunks that rebuild the tables when they are applied to empty ones. */
    void writeTo(Consumer<byte[]> chunks);

    default Image and(Image other) {
        return chunks -> {
            writeTo(chunks);
            other.writeTo(chunks);
        };
    }
}

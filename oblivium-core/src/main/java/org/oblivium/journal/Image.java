package org.oblivium.journal;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** Tables frozen at one moment. Any thread may write them out while the live tables go on changing. */
@FunctionalInterface
public interface Image {
    /** Emits chunks that replace all tables with these. */
    void writeTo(Consumer<byte[]> chunks);

    /** The image as one commit. */
    default List<byte[]> chunks() {
        List<byte[]> chunks = new ArrayList<>();
        writeTo(chunks::add);
        return chunks;
    }

    default Image and(Image other) {
        return chunks -> {
            writeTo(chunks);
            other.writeTo(chunks);
        };
    }
}

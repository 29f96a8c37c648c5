package org.oblivium.io.internal;

/** Estimates of what things take in the JVM's heap. */
public final class Heap {
    private static final int ARRAY_HEADER_BYTES = 16;

    /** The default collector cuts the heap into about 2,048 regions, of 1 to 32 MiB. */
    private static final long REGION_BYTES = Long.highestOneBit(2
                    * Math.max(1 << 20, Math.min(32 << 20, Runtime.getRuntime().maxMemory() / 2048))
            - 1);

    private Heap() {}

    /** What an array of this many bytes takes. One of over half a region gets whole regions to itself. */
    public static long arrayBytes(long length) {
        long bytes = length + ARRAY_HEADER_BYTES;
        return bytes < REGION_BYTES / 2 ? bytes : (bytes + REGION_BYTES - 1) & -REGION_BYTES;
    }
}

package org.oblivium.proxy.resp;

import io.netty.channel.DefaultMaxMessagesRecvByteBufAllocator;

/**
 * Chooses how much to read from a socket at once. The size follows the last read, as with Netty's own choice, but stays
 * small while memory is low: what has been read must be held, even if it cannot be parsed yet.
 */
final class ReadSizes extends DefaultMaxMessagesRecvByteBufAllocator {
    private static final int MIN_BYTES = 2 << 10;
    private static final int MAX_BYTES = 64 << 10;

    private final SocketMemory memory;
    private final ClientMemory client;

    ReadSizes(SocketMemory memory, ClientMemory client) {
        this.memory = memory;
        this.client = client;
    }

    @Override
    @SuppressWarnings("deprecation") // Netty's interface still names the old type of handle.
    public Handle newHandle() {
        return new MaxMessageHandle() {
            private int next = MIN_BYTES;

            @Override
            public int guess() {
                return memory.mayReadMuch(client) ? next : MIN_BYTES;
            }

            @Override
            public void lastBytesRead(int bytes) {
                super.lastBytesRead(bytes);
                if (bytes >= next) {
                    next = Math.min(MAX_BYTES, 4 * next);
                } else if (bytes > 0 && bytes < next / 4) {
                    next = Math.max(MIN_BYTES, next / 2);
                }
            }
        };
    }
}

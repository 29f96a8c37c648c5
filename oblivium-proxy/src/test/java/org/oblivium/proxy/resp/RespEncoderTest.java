package org.oblivium.proxy.resp;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBufAllocator;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import org.oblivium.proxy.command.Reply;

class RespEncoderTest {
    private final StringBuilder written = new StringBuilder();
    private long capacity;

    @Test
    void repliesOfAllLengthsFillTheirBuffers() {
        RespEncoder encoder = new RespEncoder(ByteBufAllocator.DEFAULT, full -> {
            written.append(full.toString(ISO_8859_1));
            capacity += full.capacity();
            full.release();
        });
        StringBuilder expected = new StringBuilder();
        SplittableRandom random = new SplittableRandom(1);
        for (int i = 0; i < 1000; i++) {
            String text = "ab\u00ff".repeat((int) Math.pow(50_000, random.nextDouble()) - 1);
            encoder.encode(new Reply.Bulk(text.getBytes(ISO_8859_1)), 2);
            encoder.encode(new Reply.Int(Long.MIN_VALUE), 2);
            encoder.encode(new Reply.Status(text), 2);
            expected.append("$%d\r\n%s\r\n:%d\r\n+%s\r\n".formatted(text.length(), text, Long.MIN_VALUE, text));
        }
        encoder.drain();

        assertThat(written.compareTo(expected)).isZero();
        assertThat(capacity).isLessThan(written.length() * 101L / 100);
    }
}

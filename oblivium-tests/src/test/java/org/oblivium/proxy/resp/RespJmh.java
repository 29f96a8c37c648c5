package org.oblivium.proxy.resp;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.oblivium.benchmark.Microbenchmark;
import org.oblivium.harness.Client;
import org.oblivium.proxy.command.Reply;
import org.oblivium.proxy.text.Text;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.infra.Blackhole;

/** An operation is one command or one reply, of a pipeline in which {@code GET} and {@code SET} take turns. */
public class RespJmh extends Microbenchmark implements RespDecoder.Sink {
    private static final int PIPELINE = 16;

    @Param({"16", "1024"})
    public int valueBytes;

    private final Reply ok = new Reply.Status("OK");
    private Blackhole blackhole;
    private RespDecoder decoder;
    private RespEncoder encoder;
    private ByteBuf commands;
    private Reply value;

    @Setup
    public void prepare(Blackhole sink) {
        blackhole = sink;
        decoder = new RespDecoder(new RespLimits(1 << 20, 8, 2 << 20, 0, 2 << 20), new AtomicLong(), this);
        encoder = new RespEncoder(ByteBufAllocator.DEFAULT, ByteBuf::release);
        value = new Reply.Bulk(new byte[valueBytes]);
        String pair = Client.encode(List.of("GET", "key:000000000001"))
                + Client.encode(List.of("SET", "key:000000000002", "x".repeat(valueBytes)));
        commands = ByteBufAllocator.DEFAULT.directBuffer().writeBytes(Text.bytes(pair.repeat(PIPELINE / 2)));
    }

    @Benchmark
    @OperationsPerInvocation(PIPELINE)
    public void decode() {
        decoder.decode(commands.readerIndex(0));
    }

    @Benchmark
    @OperationsPerInvocation(PIPELINE)
    public void encode() {
        for (int i = 0; i < PIPELINE; i++) {
            encoder.encode(i % 2 == 0 ? value : ok, 2);
        }
        encoder.drain();
    }

    @TearDown
    public void release() {
        decoder.close();
        commands.release();
    }

    @Override
    public void command(byte[][] words) {
        blackhole.consume(words);
    }

    @Override
    public void refused(String error) {
        throw new IllegalStateException(error);
    }

    @Override
    public void broken(String error) {
        throw new IllegalStateException(error);
    }

    @Override
    public boolean unauthenticated() {
        return false;
    }
}

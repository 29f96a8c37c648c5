package org.oblivium.proxy.resp;

import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.channel.socket.SocketChannel;
import io.netty.handler.codec.ByteToMessageDecoder;
import io.netty.handler.ssl.SslHandler;
import io.netty.util.NetUtil;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;
import org.oblivium.proxy.command.Connection;
import org.oblivium.proxy.command.Reply;
import org.oblivium.proxy.command.Service;
import org.oblivium.proxy.internal.MemoryBudget;
import org.oblivium.proxy.text.Text;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Joins one socket to its session. */
@SuppressWarnings("FutureReturnValueIgnored") // Netty reports a failed write or close to exceptionCaught.
final class ClientChannel extends ByteToMessageDecoder implements Connection, RespDecoder.Sink, ClientMemory.Owner {
    private static final Logger LOG = LoggerFactory.getLogger(ClientChannel.class);

    /** The heap that an idle connection takes, and what TLS adds to that. */
    private static final int CONNECTION_BYTES = 3 << 10;

    private static final int TLS_BYTES = 16 << 10;

    private final SocketChannel channel;
    private final SocketMemory sockets;
    private final ClientMemory memory;
    private final Service service;
    private final RespDecoder decoder;
    private final RespEncoder encoder;
    private final String remoteAddress;
    private final String localAddress;
    private final int outputLimit;
    private Service.@Nullable Caller caller;

    /** Whether bytes that have arrived are waiting until the caller is ready, or for memory. */
    private boolean holding;

    private boolean inputShut;
    private boolean paused;
    private boolean closing;

    ClientChannel(
            SocketChannel channel, Service service, RespLimits limits, AtomicLong sharedInput, SocketMemory sockets) {
        this.sockets = sockets;
        memory = new ClientMemory(sockets, this);
        channel.config().setRecvByteBufAllocator(new ReadSizes(sockets, memory));
        this.channel = channel;
        this.service = service;
        outputLimit = limits.outputBytes();
        decoder = new RespDecoder(limits, sharedInput, this, memory);
        encoder = new RespEncoder(channel.alloc(), this::write);
        remoteAddress = NetUtil.toSocketAddressString(channel.remoteAddress());
        localAddress = NetUtil.toSocketAddressString(channel.localAddress());
    }

    @Override
    public void channelActive(ChannelHandlerContext context) {
        boolean secure = channel.pipeline().get(SslHandler.class) != null;
        caller = memory.open(CONNECTION_BYTES + (secure ? TLS_BYTES : 0)) ? service.admit(this) : null;
        if (caller == null) {
            decoder.close();
            send(Reply.error("ERR max number of clients reached"), 2);
            finish();
        }
    }

    @Override
    protected void decode(ChannelHandlerContext context, ByteBuf in, List<Object> unused) {
        decoder.decode(in);
        holding = in.isReadable() && (memory.waiting() || !ready());
        updateReading();
    }

    /** The superclass would ask for more bytes here even while reading is paused. */
    @Override
    public void channelReadComplete(ChannelHandlerContext context) {
        settleInput();
    }

    @Override
    public void userEventTriggered(ChannelHandlerContext context, Object event) {
        if (event instanceof ChannelInputShutdownEvent) {
            inputShut = true;
            memory.inputShut();
            if (!holding) {
                endInput();
            }
        }
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) throws Exception {
        super.channelInactive(context);
        closing = true;
        encoder.drain();
        memory.close();
        endInput();
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        if (!(cause instanceof IOException || cause.getCause() instanceof SSLException)) {
            LOG.error("closing the client at {}", remoteAddress, cause);
        }
        abort();
    }

    @Override
    public void command(byte[][] words) {
        // A web page can make a browser post to this port, and the body would then be read as inline commands.
        if (words[0].length <= "host:".length() && List.of("post", "host:").contains(Text.lower(words[0]))) {
            decoder.close();
            abort();
        } else {
            requireNonNull(caller).submit(words);
        }
    }

    @Override
    public void refused(String error) {
        requireNonNull(caller).reject(error);
    }

    @Override
    public void broken(String error) {
        refused(error);
        endInput();
    }

    @Override
    public boolean unauthenticated() {
        return requireNonNull(caller).unauthenticated();
    }

    @Override
    public boolean ready() {
        return caller == null || caller.ready();
    }

    private void decodeHeld() {
        ChannelHandlerContext context = channel.pipeline().context(this);
        try {
            if (context != null) {
                channelRead(context, Unpooled.EMPTY_BUFFER);
                settleInput();
            }
        } catch (Exception e) {
            exceptionCaught(context, e);
        }
        if (inputShut && !holding) {
            endInput();
        }
    }

    private void settleInput() {
        discardSomeReadBytes();
        ByteBuf left = internalBuffer();
        memory.setUnparsed(left.isReadable() ? left.capacity() : 0);
        service.flush();
    }

    private void updateReading() {
        boolean reading = !paused && !memory.waiting();
        // Netty's epoll transport fails when it is asked to read again from a socket whose input has ended.
        if (!inputShut && channel.config().isAutoRead() != reading) {
            channel.config().setAutoRead(reading);
        }
    }

    @Override
    public void resume() {
        decodeHeld();
    }

    @Override
    public void refuseArriving(String error) {
        decoder.refuse(error);
        decodeHeld();
    }

    @Override
    public void evict(long bytes) {
        LOG.warn(
                "closing the client at {}: it holds {} bytes of buffers that others need (memory-budget)",
                remoteAddress,
                bytes);
        abort();
    }

    private void write(ByteBuf full) {
        int bytes = full.capacity();
        memory.sending(bytes);
        channel.write(full).addListener(written -> memory.sent(bytes));
    }

    @Override
    public void answer(Reply reply, int protocol) {
        memory.answered();
        Connection.super.answer(reply, protocol);
    }

    @Override
    public void forget() {
        memory.forget();
    }

    @Override
    public MemoryBudget budget() {
        return sockets.budget;
    }

    private void endInput() {
        decoder.close();
        if (caller != null) {
            caller.end();
        }
    }

    @Override
    public void send(Reply reply, int protocol) {
        if (!closing && channel.isActive() && !channel.isWritable()) {
            LOG.warn(
                    "closing the client at {}: it left {} bytes unread (max-client-output-size)",
                    remoteAddress,
                    outputLimit);
            abort();
        }
        try {
            if (!closing) {
                encoder.encode(reply, protocol);
                sockets.checkBuffers();
            }
        } catch (OutOfMemoryError e) {
            LOG.warn(
                    "closing the client at {}: all clients' unread output has used up the memory for sockets",
                    remoteAddress);
            abort();
        }
    }

    @Override
    public void flush() {
        encoder.drain();
        channel.flush();
    }

    @Override
    public void pause(boolean pause) {
        if (pause != paused) {
            paused = pause;
            updateReading();
        }
        if (holding && !pause && !memory.waiting()) {
            holding = false;
            channel.eventLoop().execute(this::decodeHeld);
        }
    }

    @Override
    public void finish() {
        if (!closing) {
            closing = true;
            encoder.drain();
            channel.writeAndFlush(Unpooled.EMPTY_BUFFER).addListener(ChannelFutureListener.CLOSE);
        }
    }

    @Override
    public void abort() {
        closing = true;
        channel.close();
    }

    @Override
    public String remoteAddress() {
        return remoteAddress;
    }

    @Override
    public String localAddress() {
        return localAddress;
    }

    @Override
    public long unsentBytes() {
        return channel.isActive() ? Math.max(0, outputLimit + 1 - channel.bytesBeforeUnwritable()) : 0;
    }
}

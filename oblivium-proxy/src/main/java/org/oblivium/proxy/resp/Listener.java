package org.oblivium.proxy.resp;

import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.WriteBufferWaterMark;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.SocketChannel;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.util.NetUtil;
import io.netty.util.concurrent.FastThreadLocalThread;
import java.net.InetSocketAddress;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.oblivium.crypto.Tls;
import org.oblivium.io.Failure;
import org.oblivium.proxy.command.Clients;
import org.oblivium.proxy.command.Scheduler;

/** Accepts clients. As in Redis, one thread both serves their sockets and runs their commands. */
@SuppressWarnings("FutureReturnValueIgnored") // Netty reports the failures that matter to the channel's handler.
public final class Listener implements AutoCloseable {
    private static final int BACKLOG = 4096;
    /** Lua lets 200 C calls nest, each with a buffer on this stack, and an overflow there would end the process. */
    private static final long STACK_BYTES = 32 << 20;

    private final EventLoopGroup group = new MultiThreadIoEventLoopGroup(
            1,
            (ThreadFactory) task -> new FastThreadLocalThread(null, task, "oblivium-commands", STACK_BYTES),
            NioIoHandler.newFactory());
    private final EventLoop loop = group.next();
    private @Nullable Channel socket;

    /** The thread that runs commands. */
    public ScheduledExecutorService commandThread() {
        return loop;
    }

    /** Starts listening, and returns the port. */
    public int open(InetSocketAddress address, Tls tls, Clients clients, Scheduler scheduler, RespLimits limits) {
        AtomicLong sharedInput = new AtomicLong();
        TlsEntrance entrance = tls.identity() == null ? null : new TlsEntrance(tls);
        ChannelFuture bound = new ServerBootstrap()
                .group(group)
                .channel(NioServerSocketChannel.class)
                .option(ChannelOption.SO_REUSEADDR, true)
                .option(ChannelOption.SO_BACKLOG, BACKLOG)
                .childOption(ChannelOption.TCP_NODELAY, true)
                .childOption(ChannelOption.SO_KEEPALIVE, true)
                .childOption(ChannelOption.ALLOW_HALF_CLOSURE, true)
                .childOption(
                        ChannelOption.WRITE_BUFFER_WATER_MARK,
                        new WriteBufferWaterMark(limits.outputBytes(), limits.outputBytes()))
                .childHandler(new ChannelInitializer<SocketChannel>() {
                    @Override
                    protected void initChannel(SocketChannel channel) {
                        if (entrance != null) {
                            entrance.secure(channel);
                        }
                        channel.pipeline().addLast(new ClientChannel(channel, clients, scheduler, limits, sharedInput));
                    }
                })
                .bind(address)
                .awaitUninterruptibly();
        if (!bound.isSuccess()) {
            throw Failure.of("cannot listen on " + NetUtil.toSocketAddressString(address), bound.cause());
        }
        socket = bound.channel();
        return ((InetSocketAddress) socket.localAddress()).getPort();
    }

    public void stopAccepting() {
        if (socket != null) {
            socket.close().awaitUninterruptibly();
        }
    }

    @Override
    public void close() {
        group.shutdownGracefully(0, 1, TimeUnit.SECONDS).awaitUninterruptibly(2, TimeUnit.SECONDS);
    }
}

package org.oblivium.proxy.resp;

import io.netty.channel.socket.SocketChannel;
import io.netty.handler.ssl.NotSslRecordException;
import io.netty.handler.ssl.SslHandler;
import io.netty.util.NetUtil;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLParameters;
import org.oblivium.crypto.Tls;
import org.oblivium.io.Failure;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Puts TLS on clients' sockets. Only the command thread uses it. */
final class ClientTls {
    private static final Logger LOG = LoggerFactory.getLogger(ClientTls.class);
    private static final long QUIET_NANOS = TimeUnit.MINUTES.toNanos(1);

    private final SSLContext context;
    private final SSLParameters parameters;
    private long lastWarning = System.nanoTime() - QUIET_NANOS;

    ClientTls(Tls tls) {
        context = tls.context();
        parameters = tls.serverParameters();
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The listener is the only use of the handshake's future.
    void secure(SocketChannel channel) {
        SSLEngine engine = context.createSSLEngine();
        engine.setUseClientMode(false);
        engine.setSSLParameters(parameters);
        SslHandler handler = new SslHandler(engine);
        String client = NetUtil.toSocketAddressString(channel.remoteAddress());
        handler.handshakeFuture().addListener(handshake -> {
            if (handshake.cause() instanceof SSLException refusal) {
                warn(client, refusal);
            }
        });
        channel.pipeline().addLast(handler);
    }

    /** Netty's message about a client without TLS quotes its bytes, which may be a password. */
    private void warn(String client, SSLException refusal) {
        if (System.nanoTime() - lastWarning >= QUIET_NANOS) {
            lastWarning = System.nanoTime();
            LOG.warn(
                    "no TLS session with the client at {}: {} (logged at most once a minute)",
                    client,
                    refusal instanceof NotSslRecordException ? "it does not speak TLS" : Failure.reason(refusal));
        }
    }
}

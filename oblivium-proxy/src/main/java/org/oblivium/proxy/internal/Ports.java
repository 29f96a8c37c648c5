package org.oblivium.proxy.internal;

import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntPredicate;

/** Finds ports on loopback for servers that must get the same ones again after a restart. */
public final class Ports {
    private Ports() {}

    /**
     * The ports lie below the range that the system gives to outgoing connections, so they are likely to stay free.
     *
     * @param reserved the ports that must not be tried
     */
    public static List<Integer> free(int count, IntPredicate reserved) throws IOException {
        List<Integer> free = new ArrayList<>();
        for (int candidate = 20_000 + new SecureRandom().nextInt(10_000); free.size() < count; candidate++) {
            if (!reserved.test(candidate) && isFree(candidate)) {
                free.add(candidate);
            }
        }
        return free;
    }

    private static boolean isFree(int port) throws IOException {
        try {
            new ServerSocket(port, 1, InetAddress.getLoopbackAddress()).close();
            return true;
        } catch (BindException taken) {
            return false;
        }
    }
}

package org.oblivium.proxy.cli;

import java.net.InetSocketAddress;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import org.oblivium.crypto.KeyFile;
import org.oblivium.crypto.MasterKey;
import org.oblivium.crypto.Sealer;
import org.oblivium.proxy.storagenode.NodeSettings;
import org.oblivium.proxy.storagenode.StorageNode;
import org.oblivium.spi.SettingException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "storage-node",
        description = "Runs ORTOA's step beside a Redis. Give a proxy this node's address as its backend.",
        sortOptions = false,
        footer = "%nExample: oblivium storage-node --port 6390 --backend redis://127.0.0.1:6379")
final class RunStorageNode implements Runnable {
    @Option(
            names = "--port",
            paramLabel = "PORT",
            required = true,
            description = "The port for proxies; 0 picks a free one.")
    private int port;

    @Option(
            names = "--backend",
            paramLabel = "STORE",
            description = "The Redis that keeps the data. Or set OBLIVIUM_BACKEND.")
    private String backend = System.getenv().getOrDefault("OBLIVIUM_BACKEND", "");

    @Option(
            names = "--bind",
            paramLabel = "ADDRESS",
            description = "The address for proxies. Any but loopback needs requirepass. Default: 127.0.0.1")
    private String bind = "127.0.0.1";

    @Option(
            names = "--requirepass",
            paramLabel = "SECRET",
            description = "The password that proxies must give. Or set OBLIVIUM_REQUIREPASS.")
    private String password = System.getenv().getOrDefault("OBLIVIUM_REQUIREPASS", "");

    @Option(
            names = "--key-file",
            paramLabel = "FILE",
            description = "The proxy's master key, for ortoa.variant=tee alone. The node must then be trusted.")
    private @Nullable Path keyFile;

    @Override
    public void run() {
        InetSocketAddress address =
                new InetSocketAddress(bind, (int) SettingException.checkRange("port", port, 0, 65_535));
        if (address.isUnresolved()) {
            throw new SettingException("bind must be one IP address or host name, not '" + bind + "'");
        }
        MasterKey key = keyFile == null ? null : KeyFile.read(keyFile);
        try (StorageNode node = new StorageNode(new NodeSettings(address, backend, password, key))) {
            // The node keeps no state, so it may stop at once. The JVM would report SIGTERM as exit code 143.
            Runtime.getRuntime()
                    .addShutdownHook(new Thread(() -> Runtime.getRuntime().halt(0)));
            if (key != null) {
                Sealer.warmUp();
            }
            System.out.println("Storage node on " + address.getAddress().getHostAddress() + ":" + node.port() + ".");
            System.out.println(
                    key == null
                            ? "It holds no key, and need not be trusted."
                            : "It holds the key and sees the data. Nothing is attested: unless it runs in a confidential VM"
                                    + " that you have verified, you must trust this machine.");
            node.serve();
        }
    }
}

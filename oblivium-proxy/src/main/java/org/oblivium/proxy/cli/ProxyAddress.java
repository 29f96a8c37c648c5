package org.oblivium.proxy.cli;

import java.util.Map;
import org.oblivium.proxy.client.Remote;
import org.oblivium.proxy.config.Credentials;
import org.oblivium.proxy.config.Sources;
import org.oblivium.store.RedisAddress;
import picocli.CommandLine.Option;

/** The flags of a sub-command that is a client of a running proxy. Add it with {@code @Mixin}. */
final class ProxyAddress {
    @Option(
            names = "--proxy",
            paramLabel = "URI",
            description = "The proxy; rediss:// for TLS. Default: ${DEFAULT-VALUE}")
    private String uri = "redis://127.0.0.1:6380";

    @Option(names = "--proxy-user", paramLabel = "NAME", description = "The ACL user on the proxy.")
    private String user = "";

    @Option(
            names = "--proxy-password-file",
            paramLabel = "FILE",
            description = "Holds the proxy's password. Or set OBLIVIUM_PROXY_PASSWORD.")
    private String passwordFile = "";

    @Option(
            names = "--proxy-ca-cert-file",
            paramLabel = "FILE",
            description = "Who may have signed the proxy's certificate.")
    private String authorities = "";

    @Option(names = "--proxy-cert-file", paramLabel = "FILE", description = "A certificate to show to the proxy.")
    private String certificate = "";

    @Option(names = "--proxy-key-file", paramLabel = "FILE", description = "That certificate's key.")
    private String key = "";

    Remote connect() {
        Credentials credentials = new Credentials(Map.of(
                "proxy-user", user,
                "proxy-password", passwordFile.isEmpty() ? Sources.variable("proxy-password") : "",
                "proxy-password-file", passwordFile,
                "proxy-ca-cert-file", authorities,
                "proxy-cert-file", certificate,
                "proxy-key-file", key));
        return new Remote("the proxy", credentials.login("proxy", RedisAddress.parse("proxy", uri)));
    }
}

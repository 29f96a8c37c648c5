package org.oblivium.proxy.cli;

import static java.util.Objects.requireNonNull;

import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.oblivium.crypto.KeyFile;
import org.oblivium.crypto.MasterKey;
import org.oblivium.proxy.config.Credentials;
import org.oblivium.proxy.config.Option;
import org.oblivium.spi.SettingException;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
        name = "keygen",
        description =
                "Writes a new master key, for --key-file, copies one under another passphrase, or derives a storage node's key.",
        modelTransformer = Keygen.Flags.class,
        footer = "%nExample: oblivium keygen master.key --key-passphrase-file passphrase.txt")
final class Keygen implements Runnable {
    @Spec
    private @Nullable CommandSpec spec;

    @Parameters(paramLabel = "FILE", description = "Where to write it. An existing file is never replaced.")
    private Path file = Path.of("");

    @CommandLine.Option(
            names = "--from",
            paramLabel = "FILE",
            description = "Writes the key of this file, and not a new one.")
    private @Nullable Path source;

    @CommandLine.Option(
            names = "--from-passphrase-file",
            paramLabel = "FILE",
            description = "Holds that file's passphrase.")
    private String sourcePassphrase = "";

    @CommandLine.Option(
            names = "--for-storage-node",
            description =
                    "Derives a key for storage-node from the one in --from. It opens only the data of ortoa.variant=tee.")
    private boolean forStorageNode;

    static final class Flags extends CredentialFlags {
        Flags() {
            super(Option.KEY_PASSPHRASE, Option.KEY_PASSPHRASE_FILE);
        }
    }

    @Override
    public void run() {
        if (forStorageNode && source == null) {
            throw new SettingException("--for-storage-node needs --from, with the proxy's key file");
        }
        String passphrase = new Flags().read(requireNonNull(spec)).secret(Option.KEY_PASSPHRASE.word());
        SecureRandom entropy = new SecureRandom();
        MasterKey key = source == null
                ? MasterKey.generate(entropy)
                : KeyFile.read(
                        source,
                        new Credentials(Map.of("from-passphrase-file", sourcePassphrase)).secret("from-passphrase"));
        String wrote = "Wrote " + file + (passphrase.isEmpty() ? "" : ", with a passphrase");
        if (forStorageNode) {
            KeyFile.writeNodeKey(file, key, passphrase, entropy);
            System.out.println(wrote + ". Give it to 'oblivium storage-node' as its --key-file.");
            return;
        }
        KeyFile.write(file, key, passphrase, entropy);
        System.out.println(wrote + ". Keep a copy somewhere safe: without it the data cannot be read.");
    }
}

package org.oblivium.crypto;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.SecureRandom;
import java.util.HexFormat;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.oblivium.io.DurableFiles;
import org.oblivium.io.Failure;

class KeyFileTest {
    @TempDir
    Path folder;

    @Test
    void aNewKeyIsPrivateReadsBackAndIsNeverReplaced() throws IOException {
        Path file = folder.resolve("key");
        MasterKey key = KeyFile.create(file, new SecureRandom());
        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(file)))
                .isEqualTo("rw-------");
        assertThatThrownBy(() -> KeyFile.create(file, new SecureRandom())).hasMessageContaining("exists");
        assertThat(KeyFile.read(file).secret()).isEqualTo(key.secret());

        Files.writeString(file, Files.readString(file).replace("\n", "\r\n"));
        assertThat(KeyFile.read(file).secret()).isEqualTo(key.secret());
        Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rw-r-----"));
        assertThatThrownBy(() -> KeyFile.read(file)).hasMessageContaining("chmod 600");
    }

    @Test
    void aPassphraseIsNeededOnceItIsSet() throws IOException {
        Path file = folder.resolve("key");
        MasterKey key = MasterKey.generate(new SecureRandom());
        KeyFile.write(file, key, "caf\u00e9 au lait", new SecureRandom());
        assertThat(file)
                .content()
                .startsWith("oblivium-key 1 argon2id 65536 3 4 ")
                .doesNotContain(HexFormat.of().formatHex(key.secret()));
        assertThat(KeyFile.read(file, "cafe\u0301 au lait").secret()).isEqualTo(key.secret());
        assertThatThrownBy(() -> KeyFile.read(file)).hasMessageContaining("needs its passphrase");
        assertThatThrownBy(() -> KeyFile.read(file, "tea")).hasMessageContaining("wrong passphrase");
        Files.writeString(file, Files.readString(file).replace(" 3 4 ", " 999 4 "));
        assertThatThrownBy(() -> KeyFile.read(file, "tea")).hasMessageContaining("is damaged");
    }

    @ParameterizedTest
    @CsvSource({"'', is damaged", "oblivium-key 1 abc, is damaged", "oblivium-key 2 xyz, format version 2"})
    void refusesWhatItCannotRead(String contents, String message) throws IOException {
        DurableFiles.create(folder.resolve("key"), contents.getBytes(UTF_8));
        assertThatThrownBy(() -> KeyFile.read(folder.resolve("key")))
                .isInstanceOf(Failure.class)
                .hasMessageContaining(message);
    }
}

package org.oblivium.crypto;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.oblivium.io.Failure;

/** A storage node's key opens the one sealing that is wrapped for it, and is never taken for a master key. */
class NodeKeyFileTest {
    private static final byte[] MESSAGE = {1, 2, 3};
    private static final byte[] NO_CONTEXT = {};

    private final SplittableRandom entropy = new SplittableRandom(1);
    private final MasterKey master = MasterKey.generate(entropy);

    @Test
    void theTwoKindsOfFileAreToldApart(@TempDir Path folder) {
        Path masterFile = folder.resolve("master.key");
        Path nodeFile = folder.resolve("node.key");
        KeyFile.write(masterFile, master, "", entropy);
        KeyFile.writeNodeKey(nodeFile, master, "", entropy);
        assertThat(KeyFile.readNodeKey(masterFile, "")).isEmpty();
        assertThat(KeyFile.readNodeKey(nodeFile, "").orElseThrow().secret())
                .isEqualTo(master.nodeKey().secret())
                .isNotEqualTo(master.secret());
        assertThatThrownBy(() -> KeyFile.read(nodeFile))
                .isInstanceOf(Failure.class)
                .hasMessageContaining("a storage node's key");
    }

    @Test
    void aWrappedKeyOpensOneSealingForOneNodeKey() {
        MasterKey store = master.scope("store");
        byte[] wrapped = store.wrapSchemeKey("step", master.nodeKey(), entropy);
        assertThat(master.nodeKey().unwrapSchemeKey("step", wrapped, entropy))
                .isNotNull()
                .satisfies(sealer -> {
                    assertThat(sealer.open(seal(store, "step"), NO_CONTEXT)).isEqualTo(MESSAGE);
                    assertThat(sealer.open(seal(store, "other"), NO_CONTEXT)).isNull();
                    assertThat(sealer.open(seal(master.scope("other"), "step"), NO_CONTEXT))
                            .isNull();
                });
        assertThat(master.nodeKey().unwrapSchemeKey("other", wrapped, entropy)).isNull();
        assertThat(MasterKey.generate(entropy).nodeKey().unwrapSchemeKey("step", wrapped, entropy))
                .isNull();
    }

    private byte[] seal(MasterKey key, String purpose) {
        return key.schemeSealer(purpose, entropy).seal(MESSAGE, NO_CONTEXT);
    }
}

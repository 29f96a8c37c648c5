package org.oblivium.proxy.resp;

import com.code_intelligence.jazzer.junit.FuzzTest;
import org.junit.jupiter.api.Tag;

/** Coverage-guided fuzzing, in the {@code fuzz} profile. */
@Tag("fuzz")
class RespDecoderFuzzTest {
    @FuzzTest(maxDuration = "60s")
    void anyBytes(byte[] input) {
        Decoding.checkAnyInput(input);
    }
}

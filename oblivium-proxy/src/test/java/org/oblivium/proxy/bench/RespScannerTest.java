package org.oblivium.proxy.bench;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class RespScannerTest {
    private static final List<String> VALUES = List.of(
            "+OK\r\n",
            "+FENCED\r\n",
            "-ERR 12 no\r\n",
            ":-5\r\n",
            ":5\r\n",
            "$-1\r\n",
            "$0\r\n\r\n",
            "$6\r\n*2\r\n\r\n\r\n",
            "*-1\r\n",
            "*0\r\n",
            "*2\r\n$1\r\na\r\n$-1\r\n",
            "*2\r\n$-1\r\n$1\r\na\r\n",
            "*2\r\n*1\r\n+OK\r\n*0\r\n",
            "%1\r\n+key\r\n~2\r\n_\r\n,1.5\r\n",
            "|1\r\n+ttl\r\n:3\r\n=5\r\ntxt:a\r\n");

    @Test
    void eachValueHasAShapeOfItsOwnHoweverTheBytesArrive() {
        List<Long> alone = VALUES.stream()
                .flatMap(value -> shapes(value, value.length()).stream())
                .toList();
        assertThat(alone).hasSameSizeAs(VALUES).doesNotHaveDuplicates();
        for (int piece : new int[] {1, 2, 7, 1000}) {
            assertThat(shapes(String.join("", VALUES), piece)).isEqualTo(alone);
        }
    }

    @Test
    void theContentsOfAStringAreNoPartOfItsShape() {
        assertThat(shapes("$3\r\nabc\r\n$3\r\nxyz\r\n", 4)).hasSize(2).containsOnly(RespScanner.shapeOf("$3"));
    }

    private static List<Long> shapes(String stream, int piece) {
        RespScanner scanner = new RespScanner();
        List<Long> shapes = new ArrayList<>();
        byte[] bytes = stream.getBytes(US_ASCII);
        for (int at = 0; at < bytes.length; at += piece) {
            ByteBuffer in = ByteBuffer.wrap(bytes, at, Math.min(piece, bytes.length - at));
            while (scanner.next(in)) {
                shapes.add(scanner.shape());
            }
        }
        return shapes;
    }
}

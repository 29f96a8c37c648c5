package org.oblivium.proxy.config;

import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.oblivium.proxy.text.Text;
import org.oblivium.spi.SettingException;

/**
 * The operator's estimate of how often keys will be used. A scheme knows only blocks, so the keyspace keeps block 0 for
 * the first key, block 1 for the second, and so on, and the scheme is told the weights in that order.
 */
public record KeyFrequencies(List<byte[]> keys, double[] weights) {
    public static final KeyFrequencies NONE = new KeyFrequencies(List.of(), new double[0]);

    static KeyFrequencies read(Path file, int capacity) {
        Map<String, Double> counts = new LinkedHashMap<>();
        WordFile.read(Option.KEY_FREQUENCIES.word(), file, words -> {
            String count = Text.of(words.get(words.size() - 1));
            if (words.size() != 2 || !count.matches("(\\d{1,18}(\\.\\d*)?|\\.\\d+)([eE][+-]?\\d{1,2})?")) {
                throw new SettingException("a line must hold a key, a space and a count that is not negative");
            }
            counts.merge(Text.of(words.get(0)), Double.parseDouble(count), Double::sum);
            if (counts.size() > capacity) {
                throw new SettingException("there are more keys than the capacity of " + capacity + " blocks");
            }
        });
        return new KeyFrequencies(
                counts.keySet().stream().map(Text::bytes).toList(),
                counts.values().stream().mapToDouble(Double::doubleValue).toArray());
    }
}

package org.oblivium.proxy.family.internal.collection;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.IntStream;
import org.oblivium.proxy.keyspace.Item;
import org.oblivium.proxy.text.Text;

/** Union, intersection and difference. The last two read only one operand whole, and look its members up in the rest. */
public enum Algebra {
    UNION,
    INTER,
    DIFF;

    /** A member's stored value in one of the operands. */
    public record Occurrence(int operand, byte[] value) {}

    public String word() {
        return name().toLowerCase(Locale.ROOT);
    }

    /** The result's members, each with its occurrences from the smallest operand to the largest, as Redis sums them. */
    public Map<String, List<Occurrence>> combine(List<Members> operands) {
        List<Integer> order = IntStream.range(0, operands.size())
                .boxed()
                .sorted(Comparator.comparingInt(
                        operand -> this == DIFF ? 0 : operands.get(operand).size()))
                .toList();
        int whole = this == UNION ? order.size() : 1;
        order.subList(0, whole).forEach(operand -> operands.get(operand).prefetchAll());
        // Small operands are fetched with the first, which saves the round of looking them up.
        operands.stream().filter(operand -> operand.size() <= Members.COMPACT).forEach(Members::prefetchAll);
        Map<String, List<Occurrence>> result = new LinkedHashMap<>();
        for (int operand : order.subList(0, whole)) {
            for (Item item : operands.get(operand).all()) {
                result.computeIfAbsent(Text.of(item.key()), name -> new ArrayList<>(2))
                        .add(new Occurrence(operand, item.value()));
            }
        }
        List<Integer> others = order.subList(whole, order.size());
        others.forEach(operand -> operands.get(operand)
                .prefetch(result.keySet().stream().map(Text::bytes).toList()));
        for (int operand : others) {
            result.entrySet().removeIf(member -> {
                byte[] value = operands.get(operand).get(Text.bytes(member.getKey()));
                if (value != null) {
                    member.getValue().add(new Occurrence(operand, value));
                }
                return (value != null) == (this == DIFF);
            });
        }
        return result;
    }
}

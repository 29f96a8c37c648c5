package org.oblivium.proxy.audit.internal;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.oblivium.proxy.audit.attack.Score;

/** Turns scores into answers for a reader who must decide whether the settings are good enough, and knows no cryptography. */
final class Verdict {
    private static final String DEFECT =
            "Part of this should be hidden with these settings. Run the audit again with another"
                    + " --seed, and if the leak is still there, report it as a defect in Oblivium.";

    private final Setup setup;
    private final Findings findings;

    /**
     * The answer to one question.
     *
     * @param reply a few words, such as "Yes."
     * @param reasons sentences on what was measured
     * @param remedies sentences on what to do about it
     */
    record Answer(Question question, Severity severity, String reply, List<String> reasons, List<String> remedies) {}

    Verdict(Setup setup, Findings findings) {
        this.setup = setup;
        this.findings = findings;
    }

    List<Answer> answers() {
        return Arrays.stream(Question.values()).map(this::answer).toList();
    }

    /** The whole verdict in one sentence. */
    String headline() {
        Score control = findings.scores().getOrDefault(Task.LOAD, Map.of()).get(Evidence.COUNTS);
        if (isControl(Task.LOAD) && control != null && !control.beatsGuessing()) {
            return "Do not rely on this run: its attack failed to see even how busy the application was.";
        }
        List<Answer> answers = answers();
        long leaks = answers.stream().filter(answer -> answer.severity.isLeak()).count();
        long untested = answers.stream()
                .filter(answer -> answer.severity == Severity.UNTESTED)
                .count();
        String rest = untested == 0 ? "" : " " + untested + " of the " + answers.size() + " questions went untested.";
        if (leaks == 0) {
            boolean load = answers.stream().anyMatch(answer -> answer.severity == Severity.BY_DESIGN);
            return "No attack did better than guessing"
                    + (load ? ", apart from seeing when the application is busy." : ".") + rest;
        }
        Severity worst = answers.stream()
                .map(Answer::severity)
                .max(Comparator.naturalOrder())
                .orElseThrow();
        return "The provider can learn something about the use of your records: the audit found a leak for " + leaks
                + " of its " + answers.size() + " questions, and the highest severity is " + worst.word() + "." + rest;
    }

    /** Whether a task's leak is the load itself, which is there to show that the audit can see. */
    boolean isControl(Task task) {
        return task == Task.LOAD && !setup.constantRate();
    }

    private Answer answer(Question question) {
        List<Task> tasks = findings.scores().keySet().stream()
                .filter(task -> task.question == question)
                .toList();
        List<String> reasons = new ArrayList<>();
        Set<String> remedies = new LinkedHashSet<>();
        Severity severity = tasks.isEmpty() ? Severity.UNTESTED : Severity.NONE;
        for (Task task : tasks) {
            List<Map.Entry<Evidence, Score>> wins = requireNonNull(
                            findings.scores().get(task))
                    .entrySet()
                    .stream()
                    .filter(score -> score.getValue().beatsGuessing())
                    .toList();
            if (!wins.isEmpty()) {
                Map.Entry<Evidence, Score> best = wins.stream()
                        .max(Comparator.comparingDouble(win -> win.getValue().success()))
                        .orElseThrow();
                Severity own = isControl(task) ? Severity.BY_DESIGN : Severity.of(best.getValue());
                severity = own.compareTo(severity) > 0 ? own : severity;
                reasons.add(reason(task, best.getKey(), best.getValue()));
                // More rounds also take more time, so the first kind of evidence that shows a leak is its likely cause.
                remedies.add(remedy(task, wins.get(0).getKey()));
            }
        }
        if (question == Question.WHICH_RECORD && findings.alteredReads > 0) {
            severity = Severity.HIGH;
            reasons.add(
                    "After a kill, " + findings.alteredReads + " of " + findings.interruptedReads
                            + " interrupted requests were not repeated in full. Comparing two tries can expose the wanted items among those that only disguise them.");
            remedies.add(DEFECT);
        }
        if (question == Question.ACTIVITY && !setup.constantRate() && severity != Severity.BY_DESIGN) {
            // The load shows whether or not this run has measured it.
            severity = Severity.BY_DESIGN;
            reasons.add(
                    tasks.isEmpty()
                            ? "This run did not measure it."
                            : "The attack should have seen this, and did not.");
            remedies.add(remedy(Task.LOAD, Evidence.COUNTS));
        }
        if (severity == Severity.UNTESTED) {
            reasons.add("No experiment on this question ran, or none had enough questions for a score.");
            remedies.add("Run the audit with all its experiments.");
        } else if (severity == Severity.NONE) {
            reasons.add(nothingFound(tasks));
        }
        if (question == Question.WHETHER_CHANGED && severity != Severity.UNTESTED && !setup.constantRate()) {
            reasons.add(
                    "In any case, a change can look like a read only if both touch equally much data. Adding to a large"
                            + " sorted set, for instance, takes more requests than looking a member up.");
        }
        return new Answer(
                question,
                severity,
                reply(severity),
                reasons,
                remedies.isEmpty()
                        ? List.of("These tests call for no change. To look for fainter leaks, raise --questions.")
                        : List.copyOf(remedies));
    }

    private static String reply(Severity severity) {
        return switch (severity) {
            case UNTESTED -> "Unknown.";
            case NONE -> "Not in these tests.";
            case BY_DESIGN, HIGH -> "Yes.";
            case MEDIUM -> "Often.";
            case LOW -> "A little better than by guessing.";
        };
    }

    private String reason(Task task, Evidence evidence, Score score) {
        String sentence = String.format(
                Locale.ROOT,
                "An attack %s. It was right %.0f%% of the time, going by %s.",
                task.feat,
                100 * score.success(),
                evidence.phrase);
        return task != Task.LOAD_ORDER
                ? sentence
                : sentence
                        + String.format(
                                Locale.ROOT,
                                " Half of its estimates of a record's place in that order were within %,.0f places.",
                                findings.placeError);
    }

    private String nothingFound(List<Task> tasks) {
        List<Score> scores = tasks.stream()
                .flatMap(task -> requireNonNull(findings.scores().get(task)).values().stream())
                .toList();
        return String.format(
                Locale.ROOT,
                "%s better than guessing. A leak too faint for this run could still let one be right up to %.0f%% of the time.",
                scores.size() == 1 ? "The attack did no" : "None of " + scores.size() + " attacks did",
                100 * scores.stream().mapToDouble(Score::high).max().orElseThrow());
    }

    private String remedy(Task task, Evidence evidence) {
        boolean trace = task == Task.TRACE_FREQUENCY || task == Task.TRACE_LAST_USE || task == Task.TRACE_READ_OR_WRITE;
        String constantRate = "set round-interval, which makes the proxy send the same amount at fixed times"
                + (setup.storeNeed().usesBackend() ? "." : ", and which needs a deployment without shards.");
        if (isControl(task)) {
            return "If the times and the amount of use are secret too, " + constantRate;
        } else if (task.question == Question.WHETHER_CHANGED && !setup.scheme().hidesWrites()) {
            return "This scheme does not try to hide changes. Use the scheme treebeard, or ortoa if nothing else must be hidden.";
        } else if (evidence == Evidence.TIMING) {
            return setup.constantRate()
                    ? "Give the proxy a longer round-interval or a less busy machine, so that it always keeps its beat."
                    : "To take more of the proxy's working time out of the traffic, raise round-padding, or "
                            + constantRate;
        } else if (task == Task.SHARED_KEY
                && !setup.constantRate()
                && (evidence == Evidence.COUNTS || setup.scheme().name().equals("treebeard"))) {
            return "Scripts that wait for each other on one key can take other rounds than scripts on separate keys. To hide that, "
                    + constantRate;
        } else if (evidence == Evidence.COUNTS && trace && !setup.constantRate()) {
            return "Your commands differ in how much data they touch. Make them alike, or " + constantRate;
        } else if (evidence == Evidence.COUNTS
                || task == Task.CRASH
                || setup.scheme().name().equals("treebeard")) {
            return DEFECT;
        }
        return "Use the scheme treebeard, which is built to hide this and costs more traffic."
                + (task == Task.LOAD_ORDER
                        ? " That matters most if your records are made in an order that others know, as patients and orders are."
                        : "");
    }
}

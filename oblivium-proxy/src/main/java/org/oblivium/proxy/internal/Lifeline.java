package org.oblivium.proxy.internal;

import java.io.IOException;
import java.util.function.IntToLongFunction;
import org.oblivium.io.Failure;

/**
 * A child JVM's side of its {@link Supervisor}. The JVM exits at the end of its standard input, so that it cannot outlive
 * its parent. It reports to the parent in lines of its standard output that start with a control character, which no
 * message for people does.
 */
public final class Lifeline {
    static final String READY = "\u0001ready";
    static final String ANSWER = "\u0001answer ";

    private static volatile boolean held;

    private Lifeline() {}

    /** Starts to read the standard input. Each byte is a question from {@link Child#ask}, and gets one answer. */
    public static void hold(IntToLongFunction answers) {
        held = true;
        new Thread(() -> answerUntilEnd(answers), "oblivium-lifeline").start();
    }

    /** Whether this JVM has a supervisor, and not a person, reading its output. */
    public static boolean isHeld() {
        return held;
    }

    /** Tells the supervisor, if there is one, that this process now serves. */
    public static void reportReady() {
        if (held) {
            System.out.println(READY);
        }
    }

    private static void answerUntilEnd(IntToLongFunction answers) {
        try {
            for (int question = System.in.read(); question >= 0; question = System.in.read()) {
                System.out.println(ANSWER + answers.applyAsLong(question));
            }
        } catch (IOException e) {
            System.err.println("oblivium: cannot read the standard input: " + Failure.reason(e));
        }
        System.exit(0);
    }
}

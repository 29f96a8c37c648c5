/**
 * Attacks on what a store saw. Each is put questions with two possible answers, arranged so that an attacker who learns
 * nothing from the store gets half of them right, whatever it knows of the workload.
 */
@NullMarked
package org.oblivium.proxy.audit.attack;

import org.jspecify.annotations.NullMarked;

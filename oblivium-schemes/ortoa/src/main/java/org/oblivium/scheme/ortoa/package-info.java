/** "ORTOA: A Family of One Round Trip Protocols For Operation-Type Obliviousness", by Maiyya and others. */
@NullMarked
package org.oblivium.scheme.ortoa;

import org.jspecify.annotations.NullMarked;

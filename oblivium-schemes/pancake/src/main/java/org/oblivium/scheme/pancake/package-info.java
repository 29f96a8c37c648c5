/** The scheme of "PANCAKE: Frequency Smoothing for Encrypted Data Stores". */
@NullMarked
package org.oblivium.scheme.pancake;

import org.jspecify.annotations.NullMarked;

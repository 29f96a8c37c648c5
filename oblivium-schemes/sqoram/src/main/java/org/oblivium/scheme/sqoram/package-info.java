/** "SqORAM: Read-Optimized Sequential Write-Only Oblivious RAM", by Chakraborti and Sion. */
@NullMarked
package org.oblivium.scheme.sqoram;

import org.jspecify.annotations.NullMarked;

/* The stand-in declares all in FreeRTOS.h. */
